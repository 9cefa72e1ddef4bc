// Streams, graphs and memory figures, which LibTorch exports and tch does not wrap. native.rs declares these functions.
//
// Nothing here needs CUDA's headers or links its libraries, so one program suits every build of LibTorch. The few
// functions of the CUDA library are looked up by name, which is safe because LibTorch's version is fixed.

#include <ATen/Context.h>
#include <c10/core/AutogradState.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <dlfcn.h>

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

template <typename Function>
Function* of_cuda(const char* name) {
    static void* library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    void* found = library ? dlsym(library, name) : nullptr;
    TORCH_CHECK(found, "LibTorch's CUDA library lacks ", name);
    return reinterpret_cast<Function*>(found);
}

c10::Device started(int gpu) {
    at::globalContext().lazyInitDevice(c10::kCUDA);
    return {c10::kCUDA, static_cast<c10::DeviceIndex>(gpu)};
}

c10::Stream current_stream() {
    c10::impl::VirtualGuardImpl cuda(c10::kCUDA);
    return cuda.getStream(cuda.getDevice());
}

// Every setting here is the calling thread's own, so a PyTorch in the same process is not disturbed.
struct Scope {
    c10::StreamGuard stream;
    at::NoTF32Guard exact;
    bool was_threaded = c10::AutogradState::get_tls_state().get_multithreading_enabled();

    // Otherwise the backward passes of all trials would take turns on autograd's one thread per GPU.
    explicit Scope(c10::Stream own) : stream(own) { c10::AutogradState::get_tls_state().set_multithreading_enabled(false); }
    ~Scope() { c10::AutogradState::get_tls_state().set_multithreading_enabled(was_threaded); }
};

// Room for an at::cuda::CUDAGraph, which takes under 200 bytes. Its header needs CUDA's.
struct alignas(16) Graph {
    char bytes[1024];
};

}  // namespace

extern "C" {

// LibTorch's own pool hands its 32 streams round and round, and two threads must never capture on one.
const char* kinless_new_stream(int gpu, void** stream) {
    return attempt([&] {
        c10::DeviceGuard guard(started(gpu));
        const unsigned non_blocking = 1;
        int status = of_cuda<int(void**, unsigned)>("cudaStreamCreateWithFlags")(stream, non_blocking);
        TORCH_CHECK(status == 0, "CUDA error: ", of_cuda<const char*(int)>("cudaGetErrorString")(status));
    });
}

const char* kinless_enter(int gpu, void* stream, Scope** scope) {
    return attempt([&] {
        auto wrap = of_cuda<c10::Stream(void*, c10::DeviceIndex)>("_ZN3c104cuda21getStreamFromExternalEP11CUstream_sta");
        *scope = new Scope(wrap(stream, started(gpu).index()));
    });
}

const char* kinless_leave(Scope* scope) {
    return attempt([&] { std::unique_ptr<Scope>(scope)->stream.current_stream().synchronize(); });
}

const char* kinless_new_mark(c10::Event** mark) {
    return attempt([&] {
        auto event = std::make_unique<c10::Event>(c10::kCUDA);
        event->record(current_stream());
        *mark = event.release();
    });
}

const char* kinless_await_mark(c10::Event* mark) {
    return attempt([&] { std::unique_ptr<c10::Event>(mark)->synchronize(); });
}

const char* kinless_begin_graph(Graph** graph) {
    return attempt([&] {
        *graph = new Graph;
        of_cuda<void(Graph*, bool)>("_ZN2at4cuda9CUDAGraphC1Eb")(*graph, false);
        // In this mode, other threads may go on allocating and waiting.
        const int thread_local_mode = 1;
        of_cuda<void(Graph*, c10::MempoolId_t, int)>("_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode")(
            *graph, {0, 0}, thread_local_mode);
    });
}

const char* kinless_end_graph(Graph* graph) {
    return attempt([&] { of_cuda<void(Graph*)>("_ZN2at4cuda9CUDAGraph11capture_endEv")(graph); });
}

const char* kinless_replay_graph(Graph* graph) {
    return attempt([&] {
        static auto replay = of_cuda<void(Graph*)>("_ZN2at4cuda9CUDAGraph6replayEv");
        replay(graph);
    });
}

const char* kinless_free_graph(Graph* graph) {
    return attempt([&] {
        of_cuda<void(Graph*)>("_ZN2at4cuda9CUDAGraphD1Ev")(graph);
        delete graph;
    });
}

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
