def test_each_robot_is_told_its_own_name_and_its_crewmates(chat):
    chat.start("gpt-4o-mini,claude-haiku-4-5", plugins__disabled=[])
    chat.type("/add critic", "@zen who are you?")
    assert "Your name is Zen." in chat.requests[0].system
    assert "with Tobor, critic." in chat.requests[0].system


def test_a_robot_that_is_alone_is_told_nothing(chat):
    chat.start(plugins__disabled=[])
    chat.type("who are you?")
    assert chat.requests[0].system == ""
