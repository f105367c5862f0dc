from aia import config_dir


def test_a_plugin_that_blocks_the_start_is_named(terminal, write):
    write(config_dir() / "plugins/stuck.py", "import time\ntime.sleep(60)")
    assert "A plugin is still loading" in terminal("--version", columns=250).until("stuck.py, line 2)")
