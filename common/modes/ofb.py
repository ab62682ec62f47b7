"""Output feedback (NIST SP 800-38A): one serial chain, the same in both directions."""

from .base import Chains, Job, Mode, Request


def crypt(job: Job, request: Request) -> None:
    kernel = request.kernel("ofb")
    job.run(Chains(kernel, request.iv, job.chunks(kernel.unit)))


OFB = Mode("ofb", crypt, crypt, "Output feedback: one serial keystream.")
