"""Where work executes: processes, GPUs and Ray."""
