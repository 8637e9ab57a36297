from arena.usecases.front_pages import FrontPages
from tests.scheduler.in_process import in_process


@in_process
async def test_a_flag_counts_when_it_changes_but_never_replaces_an_edit(server, caplog):
    async def start(**flags):
        await (pages := FrontPages(server.db, flags)).load()
        return pages.shown.name, pages.shown.about

    assert await start(name="One", about="First") == await start() == ("One", "First")
    await server.usecases.front_pages.update(None, "Edited")
    assert await start(name="Two", about="First") == ("Two", "Edited")
    assert "is not used" not in caplog.text
    assert await start(about="Second") == ("Two", "Edited")
    assert "--about is not used" in caplog.text
    await server.usecases.front_pages.update("", "Second")
    assert await start(name="Two", about="Second") == ("", "Second")
    assert await start(name="Two", about="Third") == ("", "Third")
