"""Realistic keys, made at run time so that the repository holds none."""

import random
import string

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def github_token(seed=0):
    return "ghp_" + noise(36, seed=seed)


def private_key(seed=0):
    edge = "-----{} RSA PRIVATE" + " KEY-----"
    body = [noise(64, seed=f"{seed} {row}") for row in range(6)] + [noise(10, seed=seed) + "=="]
    return "\n".join([edge.format("BEGIN"), *body, edge.format("END"), ""])
