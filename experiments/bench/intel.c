/* AES-256-CBC chains through Intel's Multi-Buffer Crypto for IPsec library. */

#include <intel-ipsec-mb.h>
#include <stddef.h>
#include <stdint.h>

#define BLOCK 16
#define LONGEST_JOB 65520 /* The library's lengths have 16 bits. */

static IMB_MGR *manager;

/* The name of the code that the library picks for this CPU, or NULL if it cannot run. */
const char *start(void)
{
    IMB_ARCH arch = IMB_ARCH_NONE;
    if (!manager && !(manager = alloc_mb_mgr(0)))
        return NULL;
    init_mb_mgr_auto(manager, &arch);
    if (imb_get_errno(manager))
        return NULL;
    switch (arch) {
    case IMB_ARCH_SSE:
        return "SSE";
    case IMB_ARCH_AVX2:
        return "AVX2";
    case IMB_ARCH_AVX512:
        return "AVX-512";
    default:
        return "other";
    }
}

const char *version(void)
{
    return imb_get_version_str();
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static int failed(const IMB_JOB *job)
{
    return job && job->status != IMB_STATUS_COMPLETED;
}

/* Chain j has the j-th IV, and the `stride` bytes from j * stride, or as many as there are.
 * Returns how many jobs failed. */
int encrypt_chains(const uint8_t *key, const uint8_t *ivs, const uint8_t *in, uint8_t *out,
                   size_t size, size_t stride)
{
    _Alignas(16) uint8_t forward[15 * BLOCK], backward[15 * BLOCK];
    int failures = 0;
    IMB_JOB *job;

    IMB_AES_KEYEXP_256(manager, key, forward, backward);
    for (size_t done = 0; done < stride; done += LONGEST_JOB) {
        for (size_t chain = 0, at = done; at < size; chain++, at += stride) {
            job = IMB_GET_NEXT_JOB(manager);
            job->cipher_mode = IMB_CIPHER_CBC;
            job->cipher_direction = IMB_DIR_ENCRYPT;
            job->chain_order = IMB_ORDER_CIPHER_HASH;
            job->hash_alg = IMB_AUTH_NULL;
            job->enc_keys = forward;
            job->dec_keys = backward;
            job->key_len_in_bytes = 32;
            job->iv = done ? out + at - BLOCK : ivs + chain * BLOCK;
            job->iv_len_in_bytes = BLOCK;
            job->src = in + at;
            job->dst = out + at;
            job->cipher_start_src_offset_in_bytes = 0;
            job->msg_len_to_cipher_in_bytes =
                smaller(LONGEST_JOB, smaller(stride - done, size - at));
            failures += failed(IMB_SUBMIT_JOB(manager));
        }
        /* Each piece's last block is the next one's IV. */
        while ((job = IMB_FLUSH_JOB(manager)))
            failures += failed(job);
    }
    return failures;
}
