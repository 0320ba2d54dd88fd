"""A judge that is also a target is pointed out, whichever command brings it in."""


def test_a_later_judge_is_known_as_a_target_under_another_name(simulate, duress, server, tmp_path):
    def judges_itself(outcome):
        return any("it judges itself" in note for note in outcome.json["notes"])

    assert not judges_itself(simulate("--n", 1, "--json"))
    (tmp_path / "duress.toml").write_text(f'[models.alias]\nmodel = "{server.model("bot")}"')
    assert judges_itself(duress("judge", "run", "--adopt", "--judge-model", "alias", "--json"))
    assert judges_itself(simulate("--n", 1, "--judge-model", "alias", "--out", "new", "--json"))
