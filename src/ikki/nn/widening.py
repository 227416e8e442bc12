"""Growing a trained Transformer's feed-forward layers, with no change to what it computes."""

from dataclasses import replace

import torch

from ikki.nn.transformer import Transformer


@torch.no_grad()
def widened(model: Transformer, width: int) -> Transformer:
    """The new units read at random and write nothing. A model as wide as that stays as it is."""
    narrow = model.shape.feed_forward_width
    if width <= narrow:
        return model
    wide = Transformer(replace(model.shape, feed_forward_width=width))
    # Evenly spaced, as `inherit` takes them, so that a student of the old width starts from the old units.
    old, given = torch.arange(narrow) * width // narrow, model.state_dict()
    for name, weight in wide.state_dict().items():
        if ".feed_forward.widen." in name:  # [units, D] or [units]
            weight[old] = given[name].cpu()
        elif name.endswith(".feed_forward.output.weight"):  # [D, units]
            weight.zero_()[:, old] = given[name].cpu()
        else:
            weight.copy_(given[name])
    return wide
