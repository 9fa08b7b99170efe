"""A stand-in for a GPU. Its tensors compute on the CPU, but cannot meet CPU tensors or become arrays."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

NAME = "meta"


class Away(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        layout = inner.shape, inner.stride(), inner.storage_offset()
        made = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=inner.dtype, device=NAME)
        made.inner = inner
        return made

    @classmethod
    def __torch_dispatch__(cls, *_, **__):
        raise RuntimeError("It is used outside of StandIn.")

    def tolist(self):
        return self.cpu().tolist()

    def __deepcopy__(self, _):
        return torch.nn.Parameter(self.detach().clone(), self.requires_grad)


class StandIn(TorchDispatchMode):
    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        is_away = any(isinstance(tensor, Away) for tensor in tensors)
        if is_away and operation is not torch.ops.aten.copy_.default:
            assert all(isinstance(t, Away) or t.dim() == 0 for t in tensors), f"{operation} mixes devices"
        inner, options = tree_map_only(Away, lambda tensor: tensor.inner, (args, kwargs or {}))
        if options.get("device"):
            is_away, options["device"] = options["device"].type == NAME, torch.device("cpu")
        found = operation(*inner, **options)
        if args and found is inner[0] and isinstance(found, torch.Tensor):
            return (
                return_and_correct_aliasing(operation, args, kwargs or {}, Away(found))
                if isinstance(args[0], Away)
                else args[0]
            )
        return tree_map_only(torch.Tensor, Away, found) if is_away else found
