"""The peer of benchmarks/evidence.py: shared words and imports under TF-IDF, and the nearest neighbour. It is untuned."""

import re
from pathlib import Path

import pandas as pd
import pefile
from sklearn.feature_extraction.text import TfidfVectorizer


def tokens(path: Path) -> set[bytes]:
    content = path.read_bytes()
    found = {b"word " + word.lower() for word in re.findall(rb"[A-Za-z][A-Za-z0-9]{4,30}", content[: 4 << 20])}
    pe = pefile.PE(data=content, fast_load=True)
    pe.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]])
    found |= {b"section " + section.Name for section in pe.sections}
    for library in getattr(pe, "DIRECTORY_ENTRY_IMPORT", []):
        found |= {b"library " + library.dll.lower()} | {b"import " + (function.name or b"") for function in library.imports}
    return found


class WordOverlap:
    def __init__(self, labelled: Path) -> None:
        paths = sorted(labelled.glob("*/*"))
        self.families = [path.parent.name for path in paths]
        self.weights = TfidfVectorizer(analyzer=tokens, min_df=2)
        self.known = self.weights.fit_transform(paths)

    def judge(self, folders: list[Path]) -> pd.DataFrame:
        """With the columns `path`, `predicted` and `novelty`, as `kinless predict` gives them."""
        paths = [path for folder in folders for path in sorted(folder.glob("*/*"))]
        cosines = (self.weights.transform(paths) @ self.known.T).toarray()
        predicted = [self.families[row] for row in cosines.argmax(1)]
        return pd.DataFrame({"path": map(str, paths), "predicted": predicted, "novelty": -cosines.max(1)})
