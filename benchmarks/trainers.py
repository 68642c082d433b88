"""How each peer runs the step of training.py at its best. Each gives the function to time, and its arguments."""


def with_torch_optimiser(torch, loss_of, x, labels, step, *state):
    """Autograd, and the fused Adam in place, called without the Python of torch.optim around it."""
    # Training on one batch for ever makes subnormal moments, which would slow it unfairly.
    torch.set_flush_denormal(True)
    parameters, ms, vs = (list(state[first:first + 4]) for first in (0, 4, 8))
    leaves = [each.detach().requires_grad_() for each in parameters]

    def train():
        with torch.enable_grad():
            loss = loss_of(leaves, x, labels)
        torch._fused_adam_(parameters, torch.autograd.grad(loss, leaves), ms, vs, [], [step] * 4, lr=1e-3, beta1=0.9,
                           beta2=0.999, weight_decay=0, eps=1e-8, amsgrad=False, maximize=False)
        return loss.detach(), *state

    return train, []


def with_donated_buffers(jax, training_step, x, labels, step, *state):
    """Each step takes over the memory of the one before."""
    state = [each.copy() for each in state]
    function = jax.jit(training_step, donate_argnums=range(3, 3 + len(state)))

    def train():
        results = function(x, labels, step, *state)
        state[:] = results[1:]
        return results

    return train, []
