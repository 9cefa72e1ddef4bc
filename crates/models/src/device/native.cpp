// Per-thread settings and memory figures, which LibTorch exports and tch does not wrap. native.rs declares these
// functions. Nothing here needs CUDA's headers or links its libraries, so one program suits every build of LibTorch.

#include <ATen/Context.h>
#include <c10/core/AutogradState.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/DeviceGuard.h>

namespace {

// Runs `work`. Returns null, or the message of what it threw, which lasts until this thread's next failure.
template <typename Work>
const char* attempt(Work work) noexcept {
    thread_local std::string message;
    try {
        work();
        return nullptr;
    } catch (const c10::Error& error) {
        message = error.what_without_backtrace();
    } catch (const std::exception& error) {
        message = error.what();
    }
    return message.c_str();
}

c10::Device started(int gpu) {
    at::globalContext().lazyInitDevice(c10::kCUDA);
    return {c10::kCUDA, static_cast<c10::DeviceIndex>(gpu)};
}

// Every setting here is the calling thread's own, so a PyTorch in the same process is not disturbed.
struct Scope {
    c10::DeviceGuard device;
    at::NoTF32Guard exact;
    bool was_threaded = c10::AutogradState::get_tls_state().get_multithreading_enabled();

    // Otherwise the backward passes of all trials would take turns on autograd's one thread per GPU.
    explicit Scope(c10::Device gpu) : device(gpu) { c10::AutogradState::get_tls_state().set_multithreading_enabled(false); }
    ~Scope() { c10::AutogradState::get_tls_state().set_multithreading_enabled(was_threaded); }
};

}  // namespace

extern "C" {

const char* kinless_enter(int gpu, Scope** scope) {
    return attempt([&] { *scope = new Scope(started(gpu)); });
}

void kinless_leave(Scope* scope) { delete scope; }

// `figures` takes the fields of GpuMemory, in order.
const char* kinless_memory(int gpu, uint64_t* figures) {
    return attempt([&] {
        auto index = started(gpu).index();
        auto* allocator = c10::getDeviceAllocator(c10::kCUDA);
        std::tie(figures[0], figures[1]) = allocator->getMemoryInfo(index);
        auto stats = allocator->getDeviceStats(index);
        figures[2] = stats.allocated_bytes[0].current;
        figures[3] = stats.reserved_bytes[0].current;
        figures[4] = stats.allocated_bytes[0].peak;
    });
}

const char* kinless_empty_cache() {
    return attempt([&] { c10::getDeviceAllocator(c10::kCUDA)->emptyCache(); });
}

}  // extern "C"
