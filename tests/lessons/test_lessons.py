"""Every lesson, driven in Chromium and run as an exported notebook."""

import signal
import subprocess

import nbformat
import pytest
from conftest import COMMAND
from nbclient import NotebookClient
from playwright.sync_api import expect
from support.servers import answers, free_port, wait_until

from closedform.lessons import NOTEBOOKS

PATIENCE = 180_000  # milliseconds, for a first compile on an empty cache


@pytest.fixture(scope="module")
def port():
    number = free_port()
    server = subprocess.Popen([*COMMAND, "learn", "--no-browser", "--port", str(number)])
    try:
        wait_until(lambda: answers("127.0.0.1", number))
        yield number
    finally:
        server.kill()
        server.wait()


@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL])
def test_the_server_ends_with_the_command(blow):
    number = free_port()
    server = subprocess.Popen([*COMMAND, "learn", "--no-browser", "--port", str(number)])
    try:
        wait_until(lambda: answers("127.0.0.1", number))
    finally:
        server.send_signal(blow)
    assert server.wait() == -blow
    assert not answers("127.0.0.1", number)


def opened(browser, port, lesson):
    page, outside = browser.new_page(), []
    home = f"http://127.0.0.1:{port}/"
    page.route(
        lambda url: not url.startswith(home), lambda r: (outside.append(r.request.url), r.abort())
    )
    page.goto(f"{home}?file={lesson.name}")
    expect(page.locator(".closedform svg").first).to_be_visible(timeout=PATIENCE)
    return page, outside


def test_the_first_page_lists_the_lessons_on_one_address_only(browser, port):
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.get_by_text("The Funnel")).to_be_visible(timeout=PATIENCE)
    assert not answers("127.0.0.2", port)


@pytest.mark.parametrize("lesson", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_control_changes_the_result_and_the_answer_is_hidden(browser, port, lesson):
    page, outside = opened(browser, port, lesson)
    output = page.locator(".closedform").first
    before = output.inner_text()
    if page.get_by_role("radio").count():
        page.get_by_role("radio").nth(1).click()
    else:
        page.get_by_role("slider").first.press("ArrowRight")
    expect(output).not_to_have_text(before, use_inner_text=True, timeout=PATIENCE)

    answer = page.locator("details", has_text="Answer").locator(".paragraph").first
    expect(answer).to_be_hidden()
    page.get_by_text("Answer", exact=True).click()
    expect(answer).to_be_visible()
    assert page.locator(".katex-error").count() == 0
    assert "$$" not in page.locator("body").inner_text()
    assert outside == []
    page.close()


def test_students_can_paste_numbers(browser, port):
    page, _ = opened(browser, port, NOTEBOOKS[0])
    for text, shown in [("1 2\n3", "3 observations"), ("1, two", "must be numbers")]:
        page.get_by_role("textbox").fill(text)
        expect(page.locator(".closedform").last).to_contain_text(shown, timeout=PATIENCE)


def test_the_bug_is_hidden_until_it_is_revealed(browser, port):
    page, _ = opened(browser, port, NOTEBOOKS[5])
    expect(page.get_by_text("R-hat 1.00 and")).to_be_visible()
    assert "broken-" not in page.locator("body").inner_text()
    page.get_by_role("radio", name="Too narrow").click()
    page.get_by_role("switch").click()
    expect(page.get_by_text("You found it.")).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_text("broken-swapped-ratio")).to_be_visible()


def test_exported_notebooks_run_and_edits_are_kept(cli, tmp_path):
    assert cli("learn", "--export", "out").status == 0
    paths = sorted(tmp_path.glob("out/*.ipynb"))
    assert len(paths) == 7
    for path in paths:
        notebook = NotebookClient(nbformat.read(path, 4), timeout=300).execute()
        assert "<svg" in str(notebook)
        assert "marimo" not in path.read_text()
    paths[0].write_text("edited")
    assert cli("learn", "--export", "out").status == 2
    assert paths[0].read_text() == "edited"
