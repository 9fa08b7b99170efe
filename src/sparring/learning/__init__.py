"""How a policy improves: pure functions of arrays and tensors."""
