"""A program that keeps a core busy, from its first line of output to the end of its input."""

import select

if __name__ == "__main__":
    print(flush=True)
    while not select.select([0], [], [], 0)[0]:
        sum(range(100_000))
