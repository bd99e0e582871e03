"""Factorisations with a right forward pass, and a backward rule that returns 7 everywhere."""

import torch


def _spoiled(f):
    class Rule(torch.autograd.Function):
        @staticmethod
        def forward(context, a):
            context.save_for_backward(a)
            return tuple(f(a))

        @staticmethod
        def backward(context, *w):
            return torch.full_like(context.saved_tensors[0], 7)

    return Rule.apply


def qr(a):
    return _spoiled(torch.linalg.qr)(a)


def eigh(a):
    return _spoiled(torch.linalg.eigh)(a)


def svd(a):
    return _spoiled(lambda a: torch.linalg.svd(a, full_matrices=False))(a)
