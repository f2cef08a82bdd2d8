"""For each line of stdin, allocates on the card until about that many bytes are free, and prints how many are."""
import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")
context, address = ctypes.c_void_p(), ctypes.c_uint64()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0


def free_bytes():
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return free.value


for line in sys.stdin:
    for step in (2**32, 2**28, 2**24, 2**21):
        while free_bytes() - step >= int(line) and cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(step)) == 0:
            pass
    print(free_bytes(), flush=True)
