"""Using panels as a person does."""

import time

import slicer


def wait_until(condition, timeout=600):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "The panel did not get there in time."
        slicer.app.processEvents()
        time.sleep(0.001)


def press(job, button=None, *, may_fail=False):
    """Click a job's button, or another that starts it. Wait, and give the job's message."""
    button = button or job.button
    assert button.enabled, f"'{button.text}' is disabled."
    button.click()
    return finish(job, may_fail=may_fail)


def finish(job, *, may_fail=False):
    wait_until(lambda: not job.running)
    if job.error and not may_fail:
        raise job.error
    return job.message.text


def reopen_scene(path):
    """Save the scene as an MRB file, close it and open the file."""
    assert slicer.mrmlScene.WriteToMRB(str(path))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(path), False)


def listed(table_widget):
    """The text of a table widget's cells."""
    columns, rows = range(table_widget.columnCount), range(table_widget.rowCount)
    cells = ([table_widget.item(row, column) for column in columns] for row in rows)
    return [[item.text() for item in row if item is not None] for row in cells]
