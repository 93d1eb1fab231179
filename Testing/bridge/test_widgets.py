from dataclasses import dataclass, field, replace

import pytest
import qt
import slicer

from bonequant.settings.errors import InputError
from bonequant.settings.presets import builtins
from bonequant.settings.protocol import Protocol, load_protocol
from bonequant_slicer.spelling import parse, spell
from bonequant_slicer.tasks import Status
from bonequant_slicer.widgets.form import SettingsForm
from bonequant_slicer.widgets.job import JobWidget
from host.driving import press, wait_until

pytestmark = pytest.mark.usefixtures("scene")


@pytest.fixture
def layout():
    widget = qt.QWidget()
    yield qt.QFormLayout(widget)


def test_the_host_holds_code_to_pythonqts_rules():
    edit, heard = qt.QLineEdit(), []
    edit.connect("textChanged(QString)", lambda name="default": heard.append(name))
    edit.text = "typed"
    assert heard == [edit.text] == ["typed"]
    assert edit.inherits("QWidget") and not isinstance(edit, qt.QWidget)
    with pytest.raises(TypeError):
        edit.text()
    with pytest.raises(TypeError):
        edit.setText(text="keyword")
    with pytest.raises(AttributeError):
        edit.mine = 1
    with pytest.raises(AttributeError):
        edit.connect("textChanged(int)", print)
    with pytest.raises(AttributeError):
        slicer.qMRMLNodeComboBox().setNoneEnabled(True)


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (float, "0,5", 0.5),
        (float, "1,000", "1,000"),
        (float | None, " ", None),
        (tuple[float, float] | None, "−150, 600", [-150, 600]),
        (tuple[tuple[float, float], ...], "0, 300; 0 400", [[0, 300], [0, 400]]),
        (tuple[str, ...], "Left Talus, cuboid", ["Left Talus", "cuboid"]),
        (dict[str, float], "tibia = 380,5, fibula = 370", {"tibia": 380.5, "fibula": 370}),
        (dict[str, dict[str, str]], "sex = 1 = m, 2 = f", {"sex": {"1": "m", "2": "f"}}),
        (dict[str, dict[str, str]], "sex:1=m,2=f", {"sex": {"1": "m", "2": "f"}}),
        (dict[str, tuple[str, ...]], "a = x, y; b = z", {"a": ["x", "y"], "b": ["z"]}),
    ],
)
def test_typed_text_becomes_the_value_and_back(kind, text, value):
    assert parse(kind, text) == value
    assert parse(kind, spell(value)) == value


def test_a_remedy_names_the_panels_field_and_not_the_commands_option(layout):
    def start():
        raise InputError("No T-scores in 'a --b c'. Name them with --t-scores.")

    job = JobWidget("Train", start)
    layout.addRow(job.widget)
    message = press(job, may_fail=True)
    assert message == "No T-scores in 'a --b c'. Name them with the field 'T scores'."


def test_an_untouched_form_gives_back_each_protocol(layout):
    form = SettingsForm(layout, Protocol)
    for name in ["default", *builtins("protocols")]:
        form.show(load_protocol(name))
        assert form.settings() == load_protocol(name)


def test_an_edit_changes_that_setting_only_and_a_bad_one_is_named(layout):
    form = SettingsForm(layout, Protocol)
    texture = form.editors["texture"].form.editors
    texture["levels"].widget.setText("16")
    texture["dimensions"].widget.setCurrentIndex(0)
    assert form.settings() == Protocol(
        texture=replace(Protocol().texture, levels=16, dimensions="2d")
    )
    texture["levels"].widget.setText("many")
    with pytest.raises(InputError, match=r"'texture.levels' must be a whole number, not 'many'"):
        form.settings()


def test_a_fields_help_or_comment_is_its_tooltip(layout):
    form = SettingsForm(layout, Explained)
    assert form.editors["size_mm"].widget.toolTip == "size_mm: of the box"
    assert form.editors["count"].widget.toolTip == "count: How many."


@dataclass(frozen=True)
class Explained:
    size_mm: float = 1.0  # of the box
    count: int = field(default=1, metadata={"help": "How many."})


def test_a_job_shows_a_users_text_as_text_and_runs_again_after_an_error():
    outcomes = [InputError("No segment '<b>'."), None]

    def task():
        yield Status(0.5, "half")
        if error := outcomes.pop(0):
            raise error
        return 7

    job = JobWidget("Go", task, lambda result: f"Got {result}.")
    assert press(job, may_fail=True) == "No segment '<b>'."
    assert job.message.textFormat == qt.Qt.PlainText
    assert press(job) == "Got 7."


def test_cancel_closes_the_task_and_delivers_nothing():
    events = []

    def task():
        try:
            while True:
                yield Status(0.25, "busy")
        finally:
            events.append("closed")

    job = JobWidget("Go", task, events.append)
    job.button.click()
    wait_until(lambda: job.bar.value == 250)
    assert not job.button.enabled
    job.cancel_button.click()
    assert (events, job.message.text, job.button.enabled) == (["closed"], "Cancelled.", True)
