"""A graphics card gives what the processor gives. These are skipped where there is none."""

from dataclasses import replace

import pytest

from bonequant import Cancelled, segment
from bonequant.api.segmenting import train_segmenter
from bonequant.segmentation.metrics import overlap
from bonequant.settings.segmenter_training import SegmenterTraining
from bonequant.simulation import foot, hip, hrpqct

pytestmark = pytest.mark.torch


@pytest.fixture(autouse=True)
def card():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("There is no CUDA card")


def worst_dice(found, reference):
    assert found.names == reference.names
    return min(overlap(found.mask(name), reference.mask(name))["dice"] for name in found.names)


@pytest.mark.parametrize(("model", "kind"), [("cortex", hrpqct), ("foot", foot), ("hip", hip)])
def test_the_built_in_models_agree(model, kind):
    image, _ = kind.sample(seed=2)
    found = [segment(image, model=model, device=device) for device in ("cuda", "cpu")]
    assert worst_dice(*found) > 0.998


@pytest.mark.parametrize("how", [{"dimensions": 2}, {"dimensions": 3}, {"start_from": "cortex"}])
def test_a_training_resumes_on_the_card_and_its_model_runs_without_one(tmp_path, how):
    def stop(epoch):
        raise Cancelled

    scans = [(*hrpqct.sample(seed), str(seed)) for seed in range(3)]
    settings = replace(SegmenterTraining(epochs=6, holdout=0, device="cuda"), **how)
    path = tmp_path / "own.safetensors"
    with pytest.raises(Cancelled):
        train_segmenter(scans, path, settings=settings, on_epoch=stop)
    trained = train_segmenter(scans, path, settings=settings, resume=True)
    assert trained.history["epoch"].tolist() == [1, 2, 3, 4, 5, 6]
    image, truth = hrpqct.sample(3)
    found = [segment(image, model=path, device=device) for device in ("cuda", "cpu")]
    name = "bone_1_trabecular"
    assert overlap(found[0].mask(name), found[1].mask(name))["dice"] > 0.995
    assert overlap(found[0].mask(name), truth.mask(name))["dice"] > 0.7


@pytest.fixture
def tiny_card():
    """Room for the trial convolution, and for no network."""
    import torch

    torch.cuda.empty_cache()
    share = (torch.cuda.memory_reserved() + 4e6) / torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction(share)
    before = torch.cuda.memory_stats()["num_ooms"]
    yield
    torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > before


@pytest.mark.parametrize(("model", "kind"), [("cortex", hrpqct), ("foot", foot)])
def test_segmenting_goes_on_when_the_cards_memory_runs_out(tiny_card, model, kind):
    image, _ = kind.sample(seed=2)
    assert worst_dice(*(segment(image, model=model, device=d) for d in ("auto", "cpu"))) == 1


def test_training_goes_on_when_the_cards_memory_runs_out(tiny_card, tmp_path):
    scans = [(*hrpqct.sample(seed), str(seed)) for seed in range(2)]
    settings = SegmenterTraining(epochs=2, steps_per_epoch=2, holdout=0, start_from="cortex")
    trained = train_segmenter(scans, tmp_path / "own.safetensors", settings=settings)
    assert trained.history["epoch"].tolist() == [1, 2]
