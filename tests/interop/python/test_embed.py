"""examples/embed, with tiny encoders that need no download. Put examples on PYTHONPATH."""

import csv
import shlex
import struct
import subprocess
import zlib
from pathlib import Path

import embed
import imagecodecs
import numpy as np
import pytest
import torch
import transformers as hf
from embedding import Refusal
from embedding.encoder import Encoder, best_device
from embedding.images import read_image, thumbnail
from embedding.rows import as_text
from PIL import Image

TINY = dict(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
VISION = dict(TINY, image_size=16, patch_size=8)
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "film"]
TEXT = dict(TINY, vocab_size=len(WORDS), max_position_embeddings=16, eos_token_id=3)
RAMP = np.arange(256).reshape(16, 16)
PICTURE = Image.fromarray(RAMP.astype(np.uint8)).convert("RGB")
COLUMNS = ["--column", "review", "--label-column", "kind"]
MODELS = {
    "vit": lambda: hf.ViTModel(hf.ViTConfig(**VISION)),
    "classifier": lambda: hf.ViTForImageClassification(hf.ViTConfig(**VISION)),
    "resnet": lambda: hf.ResNetModel(hf.ResNetConfig(hidden_sizes=[8], depths=[1])),
    "mae": lambda: hf.ViTMAEModel(hf.ViTMAEConfig(**VISION, initializer_range=1.0)),
    "clip": lambda: hf.CLIPModel(hf.CLIPConfig(text_config=TEXT, vision_config=VISION)),
    "siglip": lambda: hf.SiglipModel(hf.SiglipConfig(text_config=TEXT, vision_config=VISION)),
    "bert": lambda: hf.BertForMaskedLM(hf.BertConfig(**TEXT)),
    "t5": lambda: hf.T5Model(hf.T5Config(vocab_size=8, d_model=8, d_ff=8, num_layers=1)),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    tokenizer = hf.BertTokenizer(
        vocab={word: n for n, word in enumerate(WORDS)},
        model_input_names=["input_ids", "attention_mask"],
    )
    for name, make in MODELS.items():
        make().save_pretrained(folder / name)
        hf.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(models):
    def run(kind, source, *flags):
        encoder = models / ("vit" if kind == "images" else "bert")
        embed.main([kind, source, "out", "--encoder", str(encoder), *flags])
        with open("out/labels.csv", newline="", encoding="utf-8") as table:
            return list(csv.reader(table)), np.load("out/features.npy")

    return run


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(name)
    else:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def reread(image, name, **options):
    image.save(name, **options)
    return np.asarray(read_image(Path(name)))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("16.png", (RAMP * 257).astype("u2")),
        ("12.png", (RAMP * 16).astype("u2")),
        ("big-endian.tif", (RAMP * 16).astype(">u2")),
        ("signed.tif", (RAMP * 100_000 - 9_000_000).astype("i4")),
        ("unit.tif", (RAMP / 255).astype("f4")),
        ("wide.tif", ((RAMP - 128) * 2e36).astype("f4")),
    ],
)
def test_deep_images_keep_their_shades(name, values):
    assert np.array_equal(reread(Image.fromarray(values), name), PICTURE)


@pytest.mark.parametrize("top", [255, 4095, 65535])
def test_all_sixteen_bits_of_colour_count(top):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    # Pillow cannot write these.
    header = chunk(b"IHDR" + struct.pack(">2I5B", 2, 1, 16, 2, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(struct.pack(">B6H", 0, top, 0, 0, 0, top // 5, top)))
    file = write("a.png", b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND"))
    assert np.asarray(read_image(Path(file))).tolist() == [[[255, 0, 0], [0, 51, 255]]]


@pytest.mark.parametrize("planar", [False, True])
def test_a_tiff_of_deep_colour(planar):
    colours = np.array([[[0, 1020, 4], [8, 12, 400]]], "u2")
    layout = {"photometric": "rgb", "planarconfig": "separate" if planar else "contig"}
    stored = np.moveaxis(colours, -1, 0).copy() if planar else colours
    file = write("a.tif", imagecodecs.tiff_encode(stored, **layout))
    assert np.array_equal(read_image(Path(file)), colours // 4)


def test_a_tiff_of_unsigned_32_bits():
    Image.fromarray((RAMP << 24).astype("u4").view("i4")).save("a.tif")
    signed, unsigned = (struct.pack("<HHIH", 339, 3, 1, form) for form in (2, 1))
    write("a.tif", Path("a.tif").read_bytes().replace(signed, unsigned))
    assert np.array_equal(read_image(Path("a.tif")), PICTURE)


def test_a_tiff_whose_zero_is_white():
    image = Image.fromarray((255 - RAMP).astype("u2"))
    assert np.array_equal(reread(image, "a.tif", tiffinfo={262: 0}), PICTURE)


def test_pixels_that_are_not_finite_do_not_set_the_scale():
    image = Image.fromarray(np.array([[np.nan, -np.inf, 1, 2, 6, np.inf]], "f4"))
    assert reread(image, "a.tif")[0, :, 0].tolist() == [0, 0, 0, 51, 255, 255]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("shade", [0, 128, 255])
def test_content_shows_on_transparency(mode, shade):
    # The hidden pixels have the content's colour, so only their alpha tells them apart.
    pixels = np.array([[[shade] * 3 + [255], [shade] * 3 + [0]]], np.uint8)
    content, background = reread(Image.fromarray(pixels).convert(mode), "a.png")[0, :, 0].tolist()
    assert content == shade and abs(background - shade) >= 127


def test_a_deep_image_with_a_transparent_value():
    image = Image.fromarray(np.array([[0, 4000, 65535]], "u2"))
    assert reread(image, "a.png", transparency=65535)[0, :, 0].tolist() == [0, 255, 128]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "CMYK"])
def test_opaque_images_stay_as_they_are(mode):
    dim = PICTURE.point(lambda level: level // 2)
    assert np.array_equal(reread(dim.convert(mode), "a.tif"), dim)


def test_a_thin_strip_has_a_thumbnail():
    assert thumbnail(Image.new("RGB", (1000, 1), "white")).max() == 255


def test_an_untrained_pooler_gives_way_to_the_class_token(models):
    encoder = Encoder(str(models / "classifier"), "images")
    trained = hf.ViTForImageClassification.from_pretrained(models / "classifier").vit
    states = trained(**encoder.prepare([PICTURE], return_tensors="pt")).last_hidden_state
    np.testing.assert_allclose(encoder([PICTURE]), states[:, 0].detach(), atol=1e-2)


def test_a_trained_pooler_is_used(models):
    encoder = Encoder(str(models / "vit"), "images")
    output = hf.ViTModel.from_pretrained(models / "vit")(
        **encoder.prepare([PICTURE], return_tensors="pt")
    )
    np.testing.assert_allclose(encoder([PICTURE]), output.pooler_output.detach(), atol=1e-2)


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, "images") for name in ("classifier", "resnet", "clip", "siglip")]
    + [(name, "texts") for name in ("bert", "t5", "clip", "siglip")],
)
def test_features_depend_on_neither_the_seed_nor_the_batch(models, name, kind):
    items = [PICTURE, PICTURE.rotate(90)] if kind == "images" else ["good", "bad film " * 50]
    both = Encoder(str(models / name), kind)(items)
    alone = Encoder(str(models / name), kind)(items[:1])
    assert both.ndim == 2 and both.dtype == np.float32 and not np.allclose(*both)
    np.testing.assert_allclose(both[:1], alone, atol=1e-3)


def test_missing_weights_that_matter_are_refused(models):
    model = hf.ViTModel.from_pretrained(models / "vit")
    model.config.num_hidden_layers = 2
    model.save_pretrained("short")
    hf.ViTImageProcessor.from_pretrained(models / "vit").save_pretrained("short")
    with pytest.raises(Refusal, match="lacks trained weights"):
        Encoder("short", "images")


def test_a_missing_tokenizer_is_refused():
    MODELS["bert"]().save_pretrained("bare")
    with pytest.raises(Refusal, match="tokenizer"):
        Encoder("bare", "texts")


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [("mae", "images", "random"), ("bert", "images", "cannot"), ("vit", "texts", "cannot")],
)
def test_unfit_encoders_are_refused(models, name, kind, message):
    with pytest.raises(Refusal, match=message):
        Encoder(str(models / name), kind)


@pytest.mark.parametrize(("cuda", "mps", "device"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_a_gpu_is_preferred(monkeypatch, cuda, mps, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert best_device() == device


def test_unreadable_files_are_left_out(run, models, capsys, monkeypatch):
    monkeypatch.setattr(embed, "BATCH", 2)
    write("in/a/0.png", "no image")
    write("in/a/1.png", Path(write("whole.png", PICTURE)).read_bytes()[:60])
    write("in/a/2.png", PICTURE)
    Path("in/a/3.png").symlink_to("nowhere")
    write("in/loose.png", PICTURE.rotate(90))
    write("in/notes.pdf", "")
    records, features = run("images", "in")
    assert records == [["label", "caption"], ["a", "./a/2.png"], ["", "./loose.png"]]
    images = [PICTURE, PICTURE.rotate(90)]
    np.testing.assert_allclose(features, Encoder(str(models / "vit"), "images")(images), atol=1e-4)
    assert np.array_equal(np.load("out/pictures.npy"), [thumbnail(image) for image in images])
    out, err = capsys.readouterr()
    assert "unreadable: 3" in out and "passed over: 1" in out and "--pictures" in out
    for part in (
        "0.png: cannot identify",
        "1.png: image file is trunc",
        "3.png: there is no",
        " left",
    ):
        assert part in err


def test_a_folder_of_texts(run, capsys):
    write("in/=a/0.txt", "\ufeffgood film")
    write("in/b/1.txt", b"caf\xe9")
    assert run("texts", "in")[0][1:] == [["'=a", "./=a/0.txt: good film"]]
    assert "1.txt: 'utf-8' codec" in capsys.readouterr().err


def test_nothing_readable_is_an_error(run):
    write("in/a/0.png", "")
    with pytest.raises(SystemExit, match="none of the 1 images"):
        run("images", "in")
    assert [file.name for file in Path().iterdir()] == ["in"]


@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_nothing(run, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(embed, "write_table", fail)
    write("in/a/0.png", PICTURE)
    with pytest.raises(SystemExit):
        run("images", "in")
    assert [file.name for file in Path().iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_a_table_keeps_its_rows_and_columns(run, models, delimiter, encoding):
    texts = ['good, "café";\r\nfilm', "", "=bad", "film " * 30_000]
    given = [["id", "review", "kind"], *(["-1,5", text, "007"] for text in texts)]
    with open("t.csv", "w", newline="", encoding=encoding) as table:
        csv.writer(table, delimiter=delimiter).writerows([*given, [], ["", "", ""]])
    records, features = run("texts", "t.csv", *COLUMNS, "--encoding", encoding)
    given[3][1] = "'=bad"
    assert records == given
    np.testing.assert_allclose(features, Encoder(str(models / "bert"), "texts")(texts), atol=1e-4)


def test_paths_start_at_the_tables_folder(run, capsys):
    write("data/photos/a.png", PICTURE)
    write("data/t.csv", "file,kind\ngone.png,x\nphotos/a.png,y\n,z\n")
    records, features = run("images", "data/t.csv", "--column", "file")
    assert records[1:] == [["photos/a.png", "y"]] and len(features) == 1
    err = capsys.readouterr().err
    assert "line 2, 'gone.png': there is no" in err and "line 4" in err


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", COLUMNS, "needs a header"),
        ("review,kind\n", COLUMNS, "needs a header"),
        ("text;kind\na;b", COLUMNS, r"no column 'review'.*\['text', 'kind'\]"),
        ("review,class\na,b", COLUMNS, "no column 'kind'"),
        ("review,kind,kind\na,b,c", COLUMNS, "2 columns named 'kind'"),
        ("review,a;review\nb,c;d", COLUMNS, "comma or semicolon; pass --delimiter"),
        ("review,kind\na,b", [*COLUMNS, "--delimiter", "tab"], "no column"),
        ('review,kind\n"a\nb",c\nd,e,f', COLUMNS, "line 4 has 3 cells"),
        ('review,kind\n"a,b\nc,d', COLUMNS, "line 2 has a stray or unclosed quote"),
        (b"review,kind\ncaf\xe9,b", COLUMNS, "pass --encoding"),
        ("review,kind\na,b", [*COLUMNS, "--encoding", "hex"], "no known encoding"),
        ("review,kind\na,b", [], "--column must name"),
    ],
)
def test_a_bad_table_gets_one_line(run, content, flags, message):
    with pytest.raises(SystemExit, match=message) as stop:
        run("texts", write("t.csv", content), *flags)
    assert "\n" not in str(stop.value) and not Path("out").exists()


def test_formulas_get_an_apostrophe_and_numbers_do_not():
    for cell in "=1+1", "+a", "-1+1", "@x", "\t=1", "-", "=5":
        assert as_text(cell) == "'" + cell
    for cell in "-1", "+2", "-1.5", "-.5", "-1,5", "-1e-3", "-1,234.5", "-5%", "a=b", "":
        assert as_text(cell) == cell


@pytest.mark.skipif(not (embed.ROOT / embed.TRAINER).exists(), reason="the trainer is not built")
def test_the_printed_command_trains(run, capsys):
    write("t.csv", "id;the review;=kind\n" + "1;good, film;+a\n2;bad film;-b\n" * 20)
    run("texts", "t.csv", "--column", "the review", "--label-column", "=kind")
    subprocess.run(shlex.split(capsys.readouterr().out.splitlines()[-1]), check=True)
    assert "good, film" in Path("out/results/to_review.csv").read_text()
