import pytest

from sparring.core.errors import SparringError
from sparring.core.limits import as_toml, read_limits


def test_a_profile_comes_back_as_notepad_saves_it(tmp_path):
    (path := tmp_path / "a.toml").write_text(as_toml(read_limits("pro")), "utf-8-sig", newline="\r\n")
    assert read_limits(path) == read_limits("PRO")
    assert [cap.seconds for cap in read_limits(path).orders] == [1, 5, 30]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "Upgrade sparring"),
        ("reaction = 0.3", "reaction: Extra inputs"),
        ("reaction_seconds = nan", "reaction_seconds"),
        ("[[orders]]\nseconds = 5", "orders.0.most: Field required"),
        ("reaction_seconds = 0,3", "is not valid TOML"),
        ("", "sets no limit"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(SparringError, match=cause):
        read_limits(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reaction_seconds =\xa00.3", r"=\\xa00\.3"),
        ('reaction_seconds = "0.3"', "not the text '0.3'"),
        ("```toml", "```"),
    ],
)
def test_what_cannot_be_seen_in_a_file_is_shown_in_the_message(tmp_path, text, cause):
    (tmp_path / "limits.toml").write_text(text, "utf-8")
    with pytest.raises(SparringError, match=cause):
        read_limits(tmp_path / "limits.toml")
