"""The installed Python package, as its users see it."""

import copy
import io
import math
import pickle
from datetime import timedelta
from pathlib import Path

import candor
import pytest
import torch
import torch.distributed as dist
from torch.nn import functional
from torch.testing import assert_close

ROWS, CLASSES = 40, 4
IDS = torch.arange(ROWS)
LABELS = IDS % CLASSES
SETS = functional.one_hot(LABELS).bool() | functional.one_hot(IDS // 10).bool()
METHODS = {
    "consensus": lambda: candor.Consensus(SETS, normal(7).softmax(1)),
    "proden": lambda: candor.Proden(SETS),
    "robust-pll": lambda: candor.RobustPll(SETS),
    "pals": lambda: candor.Pals(LABELS, CLASSES, k=3),
    "pals on votes": lambda: candor.Pals(3 * SETS + functional.one_hot(LABELS), k=3),
    "em": lambda: candor.DirectionAgnosticEm(LABELS, CLASSES, warm_up_epochs=1),
    "transition": lambda: candor.TransitionEm(LABELS, CLASSES, warm_up_epochs=1),
}


def normal(seed=0, dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(ROWS, CLASSES, generator=generator).to(dtype).requires_grad_()


def run_epoch(method, epoch, ids=IDS):
    z = normal(epoch)
    method.observe(z[ids], ids, z[ids])
    method.begin_epoch(epoch, 4)
    two_heads = isinstance(method, candor.DirectionAgnosticEm)
    method((z[ids], z[ids]) if two_heads else z[ids], ids).backward()
    return z.grad


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_cross_entropy_is_pytorchs(dtype, reduction):
    z, weights = normal(dtype=dtype), torch.tensor([1.0, 2, 3, 4])
    ours = candor.CrossEntropy(reduction=reduction, ignore_label=2, class_weights=weights)(
        z, LABELS
    )
    theirs = functional.cross_entropy(
        z.double(), LABELS, weights.double(), ignore_index=2, reduction=reduction
    )
    assert_close(ours, theirs.to(ours.dtype))
    assert_close(*(torch.autograd.grad(value.square().sum(), z)[0] for value in (ours, theirs)))


def test_each_loss_is_the_one_that_its_name_says_with_its_options():
    z = normal(dtype=torch.float64)
    all_p = z.softmax(1)
    p, focal = all_p[IDS, LABELS], -((1 - all_p) ** 2) * all_p.log()
    ce, nce, rce = (
        -p.log(),
        p.log() / all_p.log().sum(1),
        -(1 - p) * torch.tensor(1e-4, dtype=p.dtype).log(),
    )
    sharp = (z / 0.25).softmax(1)
    expected = {
        candor.CrossEntropy(smoothing=0.2): 0.8 * ce - 0.2 * all_p.log().mean(1),
        candor.Focal(gamma=2): focal[IDS, LABELS],
        candor.NormalizedFocal(gamma=2): focal[IDS, LABELS] / focal.sum(1),
        candor.GeneralizedCrossEntropy(q=0.5): 2 * (1 - p.sqrt()),
        candor.ReverseCrossEntropy(floor=1e-8): 2 * rce,
        candor.PartiallyHuberized(tau=1): 1 - p,
        candor.MeanAbsoluteError(): 2 * (1 - p),
        candor.NormalizedCrossEntropy(): nce,
        candor.NegativeLearning(): -(1 - p).log(),
        candor.ClassifierConsistent(): ce,
        candor.SymmetricCrossEntropy(alpha=2, beta=3): 2 * ce + 3 * rce,
        candor.ActivePassiveLoss(alpha=2, beta=3): 2 * nce + 3 * rce,
        candor.SparseCrossEntropy(tau=0.25, p=0.5, weight=3, normalize=False, floor=0): 3
        * sharp.sqrt().sum(1)
        - sharp[IDS, LABELS].log(),
    }
    for loss, rows in expected.items():
        assert_close(loss(z, LABELS), rows.mean(), msg=repr(loss))
        assert torch.autograd.gradcheck(loss, (z, LABELS), fast_mode=True)


def test_a_method_starts_as_its_loss_on_uniform_targets():
    z, uniform = normal(), SETS / SETS.sum(1, keepdim=True)
    assert_close(candor.Proden(SETS)(z, IDS), functional.cross_entropy(z, uniform))
    evidential = candor.Evidential(kl_weight=0.5)(z, uniform, candidates=SETS)
    assert_close(candor.RobustPll(SETS, kl_weight=0.5)(z, IDS), evidential)
    assert_close(candor.ClassifierConsistent()(z, SETS), -(z.softmax(1) * SETS).sum(1).log().mean())
    assert candor.EmObjective()((z, normal(1)), LABELS, prior=uniform) > functional.cross_entropy(
        normal(1), LABELS
    )


def test_a_method_learns_only_in_training_mode_and_not_from_mixed_inputs():
    z, method = normal(), candor.Proden(SETS)
    uniform = method.label_weights()
    mixup = candor.draw_mixup(z, step=1)
    assert_close(method(z, IDS, mixup=mixup), functional.cross_entropy(z, mixup.mix(uniform)))
    method.eval()(z, IDS)
    assert torch.equal(method.label_weights(), uniform)
    method.train()(z, IDS)
    assert_close(method.label_weights(), z.masked_fill(~SETS, -torch.inf).softmax(1))
    method.update(torch.zeros_like(z), IDS)
    assert_close(method.label_weights(), uniform)


@pytest.mark.parametrize("name", METHODS)
def test_state_dict_pickle_and_copy_resume_to_the_bit(name):
    unbroken, loaded = METHODS[name](), METHODS[name]()
    for epoch in (0, 1):
        run_epoch(unbroken, epoch)
    file = io.BytesIO()
    torch.save(torch.nn.Sequential(unbroken).state_dict(), file)
    file.seek(0)
    torch.nn.Sequential(loaded).load_state_dict(torch.load(file, weights_only=True))
    twins = [loaded, copy.deepcopy(unbroken), pickle.loads(pickle.dumps(unbroken))]
    for epoch in (2, 3):
        expected = run_epoch(unbroken, epoch)
        assert all(torch.equal(run_epoch(twin, epoch), expected) for twin in twins)


def test_a_schedule_is_a_part_of_the_state():
    z = normal()
    loss, loaded = (candor.SparseCrossEntropy(weight=candor.Schedule.geometric(1, 2)) for _ in "ab")
    loss.begin_epoch(3, 5)
    loaded.load_state_dict(loss.state_dict())
    for twin in (loaded, copy.deepcopy(loss)):
        assert twin(z, LABELS) == candor.SparseCrossEntropy(weight=8)(z, LABELS)


def test_an_audit_finds_the_wrong_labels():
    embeddings = functional.one_hot(LABELS) + 0.05 * normal()
    labels = torch.where(IDS < 3, LABELS + 1, LABELS)
    held_out = candor.held_out_probabilities(embeddings.detach().numpy(), labels, CLASSES, k=5)
    memorised = functional.one_hot(labels)
    for audit in (
        candor.audit_labels(held_out, labels),
        candor.audit_labels(held_out, 2 * memorised, trained=memorised),
        candor.Consensus(labels, held_out).audit(),
    ):
        assert sorted(audit.suspects[:3].tolist()) == [0, 1, 2]
        assert torch.equal(audit.score > 0.5, IDS < 3)
        assert audit.verdict == 3 * ["wrong"] + (ROWS - 3) * ["fine"]
        assert (audit.wrong_share, audit.doubtful_share) == pytest.approx((3 / ROWS, 0))
        assert torch.equal(audit.suggested, LABELS)
        assert audit.probability.min() > 0.5
        assert audit.noise_rate == pytest.approx(3 / ROWS, abs=0.01)
        assert_close(audit.transition.sum(1), torch.ones(CLASSES, dtype=torch.float64))
        assert audit.warnings == []
    assert (
        "say little" in candor.audit_labels(torch.full((ROWS, CLASSES), 0.25), labels).warnings[0]
    )


def test_the_neighbour_graph():
    features = normal().detach()
    similarities = functional.normalize(features) @ functional.normalize(features).T
    expected = similarities.fill_diagonal_(-2).topk(5)
    graph = candor.neighbour_graph(features, 5)
    assert graph.exact and torch.equal(graph.neighbours, expected.indices)
    assert_close(graph.similarities, expected.values)


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda: candor.CrossEntropy()(normal(), LABELS + 1), ValueError, r"labels\[3\] is 4"),
        (lambda: candor.CrossEntropy()(normal(), [0]), TypeError, "truth must be a tensor"),
        (lambda: candor.CrossEntropy(smoothing=2), ValueError, "smoothing is 2"),
        (lambda: candor.CrossEntropy(smoothing="a"), TypeError, "smoothing cannot be 'a'"),
        (lambda: candor.CrossEntropy(smoothing=None), TypeError, "smoothing cannot be None"),
        (lambda: candor.CrossEntropy(label_smoothing=0.1), TypeError, "label_smoothing"),
        (lambda: candor.CrossEntropy().begin_epoch(3, 3), ValueError, "epoch is 3"),
        (lambda: candor.Evidential(activation="tanh"), ValueError, "one of softplus, relu, exp"),
        (lambda: candor.Proden(SETS)(normal(), IDS + 1), ValueError, r"ids\[39\] is 40"),
        (lambda: candor.Proden(SETS & False), ValueError, "no candidate|empty"),
        (lambda: candor.Proden(-SETS.int()), ValueError, "negative"),
        (lambda: candor.Pals(LABELS), TypeError, "number of classes"),
        (lambda: METHODS["pals"]().begin_epoch(0, 1), ValueError, "observe"),
        (lambda: METHODS["em"]()(normal(), IDS), TypeError, "clean, noisy"),
        (
            lambda: candor.Proden(SETS[1:]).load_state_dict(candor.Proden(SETS).state_dict()),
            candor.CheckpointError,
            "samples",
        ),
        (
            lambda: torch.autograd.grad(
                candor.CrossEntropy()(z := normal(), LABELS), z, create_graph=True
            ),
            RuntimeError,
            "no second derivative",
        ),
    ],
)
def test_mistakes_get_a_message(action, error, words):
    with pytest.raises(error, match=words):
        action()


def on_one_of_two_ranks(rank, meeting_point):
    dist.init_process_group("gloo", meeting_point, timedelta(seconds=120), world_size=2, rank=rank)
    own = IDS[:13] if rank == 0 else IDS[13:]
    for name, make in METHODS.items():
        whole, part = make(), make().distribute()
        for epoch in range(3):
            run_epoch(whole, epoch)
            run_epoch(part, epoch, own)
        logits = (normal(), normal()) if name == "em" else normal()
        assert_close(part.eval()(logits, IDS), whole.eval()(logits, IDS), msg=name)
    method, whole = candor.Proden(SETS).distribute(), candor.Proden(SETS)
    for action in (method, lambda *batch: (method.observe(*batch), method.begin_epoch(0, 1))):
        with pytest.raises((ValueError, RuntimeError), match=r"ids\[0\] is -1"):
            action(normal(), IDS - rank)
    whole(normal(), IDS)
    assert torch.equal(method.label_weights(), whole.label_weights())
    dist.destroy_process_group()


def test_two_ranks_learn_what_one_would_and_fail_together(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(on_one_of_two_ranks, ((tmp_path / "store").as_uri(),), 2)


def test_the_manuals_loop_runs():
    page = Path("torch.md").read_text()
    labels = torch.tensor([0, 1, 1])
    names = {"candor": candor, "labels": labels, "classes": 2, "epochs": 1, "network": torch.clone}
    names["embeddings"] = torch.eye(3)
    names["loader"] = [(torch.zeros(3, 2), torch.arange(3))]
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert float(names["loss"]) == pytest.approx(math.log(2))


def test_the_rows_of_a_group_do_not_vouch_for_each_other():
    groups = torch.arange(400) // 8
    labels = torch.randint(2, (50,), generator=torch.Generator().manual_seed(0))[groups]
    points = torch.eye(50)[groups] + 0.1 * torch.randn(400, 50)

    def agreement(**options):
        held_out = candor.held_out_probabilities(points, labels, 2, **options)
        return (held_out.argmax(1) == labels).float().mean()

    assert agreement() > 0.95
    assert agreement(groups=groups) < 0.75
    with pytest.raises(TypeError, match="whole number"):
        agreement(groups=groups / 2)


def test_labels_in_place_of_ids_raise_unless_the_check_is_off():
    labels = torch.arange(100) % 4
    method = candor.Proden(torch.eye(4, dtype=torch.bool)[labels])
    unchecked = copy.deepcopy(copy.deepcopy(method).set_checks(ids=False))
    with pytest.raises(ValueError, match="not its label"):
        method(torch.zeros(100, 4), labels)
    assert unchecked(torch.zeros(100, 4), labels).isfinite()


def test_a_pickle_from_before_groups_loads():
    method = candor.Consensus(SETS, normal(7).softmax(1))
    state = method.__getstate__()
    state["_arguments"] = {k: v for k, v in state["_arguments"].items() if k != "groups"}
    loaded = candor.Consensus.__new__(candor.Consensus)
    loaded.__setstate__(state)
    assert torch.equal(loaded.get_extra_state(), method.get_extra_state())
