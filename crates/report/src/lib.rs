//! The HTML report, SVG figures and paper tables.
