from pathlib import Path

import pytest

from aia import Attachment, data_dir

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\0"
CAMERA = f'''
from aia import Attachment, read_only

@read_only
def snap() -> Attachment:
    """Takes a photo."""
    return Attachment("photo.png", "image/png", {PNG!r})
'''


@pytest.fixture
def draw(chat):
    def run(*flags, name="cat.png", kind="image/png", data=PNG):
        chat.model.reply(["Drawn.", Attachment(name, kind, data)])
        return chat.command("draw a cat", *flags)

    return run


def saved():
    return sorted((data_dir() / "files").iterdir())


def test_a_models_image_is_saved_where_the_user_is_told(draw):
    result = draw()
    [path] = saved()
    assert (path.read_bytes(), result.stdout, result.stderr) == (PNG, "Drawn.\n", f"Saved {path}\n")


def test_a_tools_image_is_saved(chat, write):
    write("camera.py", CAMERA)
    chat.model.call("snap")
    chat.command("take a photo", "--tools", "camera.py")
    assert [path.read_bytes() for path in saved()] == [PNG]


def test_no_save_keeps_only_what_the_model_made(chat, draw, write):
    write("camera.py", CAMERA)
    chat.model.call("snap")
    draw("--tools", "camera.py", "--no-save")
    assert [path.name[:3] for path in saved()] == ["cat"]


def test_the_users_own_image_is_not_saved(chat, write):
    chat.command("what is this?", str(write("cat.png", PNG)))
    assert not (data_dir() / "files").exists()


def test_a_file_of_the_same_name_is_not_overwritten(draw):
    draw()
    draw(data=PNG + b"2")
    assert {path.read_bytes() for path in saved()} == {PNG, PNG + b"2"}


def test_a_file_that_the_user_has_edited_is_not_overwritten(draw):
    draw()
    saved()[0].write_bytes(b"retouched")
    draw()
    assert {path.read_bytes() for path in saved()} == {PNG, b"retouched"}


def test_a_model_chooses_neither_the_folder_nor_the_kind_of_file(draw):
    draw("--files-dir", "art", name="../../.evil.py", kind="text/x-python")
    [path] = Path("art").iterdir()
    assert (path.name[:5], path.suffix) == ("evil-", ".bin")


def test_a_file_that_cannot_be_saved_fails_the_run(draw, write):
    write("art", "a file")
    result = draw("--files-dir", "art")
    assert (result.returncode, "Cannot save" in result.stderr) == (1, True)


def delete_latest(chat):
    return chat.command("--delete-session", chat.command("--list-sessions").stdout.split()[0])


def test_a_file_is_erased_with_the_last_chat_that_has_it(chat, draw):
    draw()
    draw()
    [path] = saved()
    delete_latest(chat)
    assert saved() == [path]
    assert f"Erased {path}" in delete_latest(chat).stderr and saved() == []


def test_deleting_a_chat_leaves_a_file_that_the_user_edited(chat, draw):
    draw()
    [path] = saved()
    path.write_bytes(PNG + b"retouched")
    assert delete_latest(chat).returncode == 0 and saved() == [path]
