import json
import shutil
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import MarionetteException
from marionette_driver.marionette import Marionette

from tests.web.test_slips import CLOSING, with_images
from unanchor.results.log import study_log, study_participants

PREFERENCES = {
    "marionette.port": 0,
    # Nothing but loopback is reached: no name resolves, and the proxy is a closed port.
    "network.dns.disabled": True,
    "network.proxy.type": 1,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 9 for scheme in ("http", "ssl")},
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    # Spare processes only cost time.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
}


@pytest.fixture
def firefox(tmp_path, cleanup):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed (see docs/development.md)")
    (profile := tmp_path / "profile").mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = cleanup.enter_context(
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    )
    cleanup.callback(process.terminate)
    port = Wait(profile / "MarionetteActivePort", 120, ignored_exceptions=OSError).until(
        lambda file: file.read_text()
    )
    driver = Marionette("127.0.0.1", int(port))
    driver.start_session()
    cleanup.callback(driver.delete_session)
    return driver


def test_a_participant_gets_through_in_firefox(firefox, hosted, make_study):
    folder = with_images(make_study, items_per_participant=2, questionnaire=CLOSING)
    patiently = Wait(firefox, 60, ignored_exceptions=MarionetteException)

    def find(selector):
        return patiently.until(lambda _: firefox.find_element(By.CSS_SELECTOR, selector))

    def click(selector):
        patiently.until(lambda _: find(f"{selector}:not([aria-disabled])").click() or True)

    def reach(step):
        find(f"[name=step][value='{step}']")

    firefox.navigate(f"{hosted(folder).url}/join?participant=ann")
    click("[name=consent][value=yes]")
    click("[name=next]")
    reach(1)
    click("[name=answer][value=yes]")
    reach(2)
    firefox.refresh()
    click("[name=answer][value=no]")
    reach("questionnaire")
    click("[name=q_genre][value='2']")
    find("[name=q_price]").send_keys("12,50")
    firefox.refresh()
    assert find("[name=q_price]").get_property("value") == "12,50"
    click("[name=next]")
    assert find("#completion-code").text

    log, ann = study_log(folder), study_participants(folder).iloc[0]
    assert log[["decision", "restarted", "browser"]].to_numpy().tolist() == [[1, 0, 1], [0, 1, 1]]
    assert ann[["outcome", "q_genre", "q_price"]].tolist() == ["finished", "Poetry", 12.5]

    firefox.refresh()
    click(".withdraw summary")
    click("[name=withdraw]")
    find("#message[data-reason=withdrawn]")
