"""The losses and methods as PyTorch modules."""

import copy
import io
import pickle
from pathlib import Path

import candor
import pytest
import torch
from small_task import (
    CLASSES,
    IDS,
    LABELS,
    METHODS,
    ROWS,
    SETS,
    check_two_ranks_learn_as_one,
    normal,
    run_epoch,
    two_ranks,
)
from torch.nn import functional
from torch.testing import assert_close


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
        (lambda: candor.CrossEntropy()(normal(), LABELS / 2), ValueError, "must hold integers"),
        (lambda: candor.CrossEntropy()(SETS.long(), LABELS), ValueError, "floating-point"),
        (lambda: candor.CrossEntropy()(normal()[0], LABELS), ValueError, "has 1 axes"),
        (lambda: candor.CrossEntropy()(normal(), normal()), ValueError, "requires a gradient"),
        (lambda: candor.CrossEntropy(reduction="all")(normal(), LABELS), ValueError, "one of mean"),
        (lambda: candor.WithIds(torch.utils.data.ChainDataset([])), TypeError, "no fixed places"),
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
    with two_ranks(rank, meeting_point):
        check_two_ranks_learn_as_one(rank)
        method, whole = candor.Proden(SETS).distribute(), candor.Proden(SETS)
        for action in (method, lambda *batch: (method.observe(*batch), method.begin_epoch(0, 1))):
            with pytest.raises((ValueError, RuntimeError), match=r"ids\[0\] is -1"):
                action(normal(), IDS - rank)
        whole(normal(), IDS)
        assert torch.equal(method.label_weights(), whole.label_weights())


def test_two_ranks_learn_what_one_would_and_fail_together(tmp_path):
    torch.multiprocessing.spawn(on_one_of_two_ranks, ((tmp_path / "store").as_uri(),), 2)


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


@pytest.mark.parametrize("name", [*METHODS, "sparse", "focal", "evidential"])
def test_what_1_0_has_saved_opens(name):
    saved = torch.load(Path(__file__).with_name("format_1") / "modules.pt", weights_only=False)
    module, state, value = saved["modules"][name]
    z = saved["logits"]
    batch = ((z, z) if name == "em" else z, IDS if name in METHODS else LABELS)
    fresh = METHODS[name]() if name in METHODS else copy.deepcopy(module)
    fresh.load_state_dict(state)
    for loaded in (module, fresh.eval(), copy.deepcopy(module).to("cpu")):
        assert_close(loaded(*batch), value)
    assert saved["audit"].score.shape == (ROWS,) and saved["graph"].exact
    assert torch.equal(saved["mixup"].partners, candor.draw_mixup(z, 1).partners)


def test_what_1_1_has_saved_opens():
    saved = torch.load(Path(__file__).with_name("format_2") / "objects.pt", weights_only=False)
    z, method = saved["logits"], saved["consensus"]
    assert_close(method(z, torch.arange(len(z))), saved["value"])
    method.load_state_dict(saved["state"])
    assert saved["audit"].verdict[0] == "wrong" and "An audit of 120 rows" in repr(saved["audit"])


def test_a_retained_graph_gives_gradients_of_their_own():
    z = normal()
    (expected,) = torch.autograd.grad(functional.cross_entropy(z, LABELS), z)
    value = candor.CrossEntropy()(z, LABELS)
    for scale in (1, 3, 1):
        (gradient,) = torch.autograd.grad(scale * value, z, retain_graph=True)
        assert_close(gradient, scale * expected)
        gradient.zero_()
    (value / 4).backward()
    assert_close(z.grad, expected / 4)
    with pytest.raises(RuntimeError, match="retain_graph"):
        value.backward()


@pytest.mark.parametrize(
    "view",
    [
        lambda z: z.T.contiguous().T,
        lambda z: z.repeat(1, 2)[:, ::2],
        lambda z: z[:1].expand_as(z),
        torch._neg_view,
    ],
)
def test_logits_may_have_any_layout(view):
    z = normal()
    values = candor.CrossEntropy()(view(z), LABELS.int()), functional.cross_entropy(view(z), LABELS)
    assert_close(*values)
    assert_close(*(torch.autograd.grad(value, z)[0] for value in values))


def test_a_loss_scale_finds_the_small_gradients_of_halves():
    z = torch.tensor([[20.0, 0]], dtype=torch.float16, requires_grad=True)
    (candor.CrossEntropy()(z, torch.tensor([0])) * 2**24).backward()
    assert float(z.grad[0, 1]) == pytest.approx(2**24 * torch.e**-20, rel=0.01)


def test_labels_serve_as_targets_beside_candidates():
    z, one_hot = normal(), functional.one_hot(LABELS).float()
    ours = candor.Evidential(kl_weight=1, ignore_label=2)(z, LABELS, candidates=SETS)
    assert_close(
        ours, candor.Evidential(kl_weight=1)(z, one_hot, candidates=SETS, weights=LABELS != 2)
    )


def test_each_row_of_the_em_objective_has_its_own_upstream_gradient():
    heads, prior = (normal(0, torch.float64), normal(1, torch.float64)), SETS / SETS.sum(1, True)
    loss = candor.EmObjective(reduction="none")
    assert torch.autograd.gradcheck(
        lambda z: loss((heads[0], z), LABELS, prior=prior), heads[1], fast_mode=True
    )
    # The method's update has come between its forward and its backward pass.
    by_row, in_sum = METHODS["em"](), METHODS["em"]()
    by_row.reduction, in_sum.reduction = "none", "sum"
    for epoch in range(3):
        assert_close(run_epoch(by_row, epoch), run_epoch(in_sum, epoch))


@pytest.mark.parametrize("name", METHODS)
def test_validation_takes_labels_at_any_time_and_changes_nothing(name):
    method, z = METHODS[name](), normal()[:7]
    before = method.get_extra_state()
    expected = -method.probabilities(z)[range(7), LABELS[:7]].log().mean()
    assert_close(method.validation_loss((z, z) if name == "em" else z, LABELS[:7]), expected)
    assert torch.equal(method.get_extra_state(), before)


def test_a_validation_call_before_the_first_epoch_says_what_to_do():
    with pytest.raises(ValueError, match="validation_loss"):
        METHODS["consensus"]().eval()(normal(), LABELS)


def test_any_data_set_yields_its_ids():
    pairs = torch.utils.data.TensorDataset(normal().detach(), LABELS)
    _, labels, ids = next(iter(torch.utils.data.DataLoader(candor.WithIds(pairs), 8, shuffle=True)))
    assert torch.equal(labels, LABELS[ids])
    assert list(candor.WithIds(["a", "b"])) == [("a", 0), ("b", 1)]
    assert candor.WithIds([[1, 2]])[0] == ([1, 2], 0)
    assert candor.WithIds([{"x": 5}, {"x": 6}])[-1] == {"x": 6, "ids": 1}


def test_a_data_set_that_is_not_the_methods_is_noticed(recwarn):
    method, pairs = METHODS["pals"](), torch.utils.data.TensorDataset(IDS, LABELS)
    for own in (pairs, ["ab"] * ROWS, list(normal().detach())):
        candor.WithIds(own, method)
    assert not recwarn
    with pytest.raises(ValueError, match="has 30 samples, but the method has 40"):
        candor.WithIds(torch.utils.data.Subset(pairs, range(30)), method)
    with pytest.warns(UserWarning, match="another order"):
        candor.WithIds([{"label": label} for label in LABELS.flip(0).tolist()], method)


def test_the_default_from_embeddings_knows_the_classes():
    embeddings = functional.one_hot(LABELS) + 0.05 * normal().detach()
    labels = torch.where(IDS < 3, LABELS + 1, LABELS)
    method = candor.Consensus.from_embeddings(embeddings.numpy(), labels.tolist(), reduction="none")
    method.begin_epoch(0, 1)
    assert torch.equal(method.posterior().argmax(1), LABELS)
    assert method(normal(), IDS).shape == (ROWS,)


def test_a_compiled_step_is_the_eager_one():
    eager, compiled = candor.Proden(SETS), candor.Proden(SETS)
    step = torch.compile(lambda z: compiled(2 * z, IDS), backend="aot_eager")
    for seed in range(3):
        z = normal(seed)
        assert_close(*(torch.autograd.grad(value, z)[0] for value in (step(z), eager(2 * z, IDS))))


def test_a_copy_to_the_host_is_announced():
    announced = pytest.warns(UserWarning, match="from meta to the CPU.*no kernels for meta")
    with announced, pytest.raises(NotImplementedError, match="meta"):
        candor.CrossEntropy()(normal().to("meta"), LABELS)


def test_images_serve_as_embeddings_and_a_negative_label_gets_advice():
    labels = torch.arange(60) % 4
    images = (torch.eye(4)[labels] + 0.1 * torch.randn(60, 4)).view(60, 1, 2, 2)
    flat = candor.held_out_probabilities(images.flatten(1), labels, 4)
    assert torch.equal(candor.held_out_probabilities(images, labels.to(torch.uint16), 4), flat)
    with pytest.raises(ValueError, match=r"labels\[0\] is negative.*all true"):
        candor.Consensus.from_embeddings(images, labels - 1)
