"""What coordinator and worker both need: modes, tasks, messages, keys, errors and kernels."""
