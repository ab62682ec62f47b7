/* Rust's standard library takes random bytes from bcryptprimitives.dll, which Wine 8 lacks. */
unsigned char SystemFunction036(void *buffer, unsigned long size); /* RtlGenRandom */

__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size)
{
    return SystemFunction036(buffer, size);
}

int DllMainCRTStartup(void *module, unsigned long reason, void *reserved)
{
    return 1;
}
