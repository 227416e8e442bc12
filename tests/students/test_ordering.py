import numpy as np
import torch

from ikki.corpus.alignment import learn_translation_table
from ikki.nn.base import append_end
from ikki.nn.layers import EncoderOutput, Shape
from ikki.students.ctc.network import CtcStudent
from ikki.students.ctc.ordering import Ordering, reordered

SHAPE = Shape(200, 32, 48, 4, 1, 1, blends_neighbours=True)


def test_the_observed_order_is_that_of_the_translations():
    ordering = Ordering(SHAPE)
    ordering.learn_from(torch.arange(200)[:, None] + 100, torch.ones(200, 1))
    observed = ordering.observed(torch.tensor([[10, 11, 12, 13]]), torch.tensor([[112, 9, 110, 111, 0]]))
    assert observed[0].round().tolist() == [[0, 1, 0, 0], [0, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0]]


def test_states_are_sorted_and_padding_stays_last():
    position_ids = torch.tensor([2.0, 0, 1, -5])
    encoded = EncoderOutput(
        torch.tensor([[[10.0], [11], [12], [13]]]), torch.tensor([[True, True, True, False]])
    )
    log_odds = 5 * (position_ids - position_ids[:, None])[None]
    assert reordered(encoded, log_odds).states.flatten().tolist() == [11, 12, 10, 13]


def test_a_student_learns_to_move_a_final_verb_and_reverse_the_rest(store_pairs):
    random = np.random.default_rng(0)
    sources = [
        random.choice(range(10, 40), random.integers(4, 9), replace=False).tolist() for _ in range(900)
    ]
    targets = [[piece + 100 for piece in (source[0], *source[:0:-1])] for source in sources]
    pairs = store_pairs(sources[50:], targets[50:])
    torch.manual_seed(0)
    model = CtcStudent(SHAPE, 2, [*range(110, 139)], [139], reorders=True)
    table = learn_translation_table(pairs, SHAPE.vocabulary_size, seed=1)
    model.ordering.learn_from(torch.from_numpy(table.pieces), torch.from_numpy(table.probabilities))
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(150):
        batch = pairs.load(random.choice(len(pairs), 32))
        optimiser.zero_grad()
        model.loss(torch.from_numpy(batch.source), torch.from_numpy(batch.target), 0).backward()
        optimiser.step()
    model.eval()
    ordered = right = 0
    for source, target in zip(sources[:50], targets[:50], strict=True):
        ids = torch.tensor([source])
        encoded = model.encode(ids)
        moved = reordered(
            EncoderOutput(append_end(ids)[..., None], encoded.mask), model.ordering(encoded.states)
        )
        ordered += [piece + 100 for piece in moved.states.flatten().tolist() if piece >= 10] == target
        right += model.translate(ids, ids) == [target]
    assert ordered >= 45
    assert right >= 45
