"""The console, driven in a real browser."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from nodes import ADMIN, Node, found, wait_for

MARKUP = "<script>document.title='broken'</script>"


def start_browser(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 f"user-data-dir={folder}/profile", "window-size=1280,900"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Console(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.nodes = [node.wait() for node in found([Node(cls.addClassCleanup) for _ in range(3)])]
        cls.node = cls.nodes[0]
        cls.node.rows("""CREATE TABLE flights WITH (replicas = 2) AS
            SELECT n AS id, date '2001-01-01' + n % 90 AS day, (n * 37) % (40 + n % 8 * 9) AS delay,
                   (ARRAY['ATL', 'DEN', 'DFW', 'JFK', 'LAX', 'ORD', 'SEA', 'SFO'])[1 + n % 8] origin
            FROM generate_series(1, 5000) n""")
        cls.browser = start_browser(cls.folder)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.browser.get("about:blank")
        self.browser.get(f"http://{self.node.address}/")
        self.find("input[type=password]").send_keys(ADMIN[1], Keys.ENTER)
        self.sees("aside", "flights")

    def tearDown(self):
        self.assertEqual(self.browser.title, "Colonnade")
        faults = [entry["message"] for entry in self.browser.get_log("browser")
                  if entry["level"] == "SEVERE" and entry["source"] != "network"]
        self.assertEqual(faults, [])

    def find(self, selector):
        return wait_for(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def text_of(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join()",
            selector)

    def sees(self, selector, text):
        try:
            wait_for(lambda: text in self.text_of(selector), f"{text!r} in {selector}")
        except AssertionError as error:
            self.fail(f"{error}; the page has: {self.text_of('body')[:2000]}")

    def press(self, text):
        path = f"//*[self::button or self::a or self::summary][.='{text}']"
        wait_for(lambda: self.browser.find_elements(By.XPATH, path), text)[0].click()

    def type(self, *keys):
        editor = self.browser.execute_script(
            "return document.querySelector('.editor').shadowRoot.querySelector('.cm-content')")
        editor.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, *keys)
        return editor

    def run_sql(self, sql):
        self.type(sql, Keys.CONTROL, Keys.ENTER)

    def offers(self, name):
        wait_for(lambda: self.browser.execute_script(
            "return document.querySelector('.editor').shadowRoot.querySelector("
            "'[aria-selected] .cm-completionLabel')?.textContent") == name, f"the offer of {name}")

    def drop(self, name, text):
        self.browser.execute_script("""
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([arguments[1]], arguments[0]));
            document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}))
            """, name, text)

    def picture(self, name):
        if not (folder := os.environ.get("SCREENSHOTS")):
            return
        for size, width in (("narrow", 390), ("wide", 1280)):
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": width, "height": 760, "deviceScaleFactor": 1, "mobile": False})
            for theme in ("dark", "light"):
                self.browser.execute_async_script(
                    "document.documentElement.dataset.theme = arguments[0];"
                    "requestAnimationFrame(() => requestAnimationFrame(arguments[1]))", theme)
                self.browser.save_screenshot(f"{folder}/{name}-{size}-{theme}.png")

    def test_a_wrong_password_is_refused(self):
        self.press("Sign out")
        self.find("input[type=password]").send_keys("wrong", Keys.ENTER)
        self.sees("[role=alert]", "28P01")
        self.picture("sign-in")

    def test_a_query_gives_a_table_a_chart_and_a_plan(self):
        self.press("flights")
        self.run_sql("SELECT origin, round(avg(delay), 1) AS mean, max(delay) AS worst "
                     "FROM flights GROUP BY 1 ORDER BY 1")
        self.sees(".summary", "8 rows")
        self.assertTrue(self.text_of(".lines .line").startswith("ATL"))
        self.picture("table")
        self.press("Chart")
        self.sees(".u-legend", "worst")
        wait_for(lambda: self.browser.execute_script("""
            const canvas = document.querySelector('.plot canvas');
            const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
            return new Uint32Array(data.buffer).filter(pixel => pixel === 0xffdd7d3b).length > 999
            """), "bars in the first series' colour")
        self.picture("chart")
        self.press("Profile")
        self.sees(".plan", "5,000 rows")
        self.press("History")
        self.sees(".history", "AS worst")
        self.picture("history")
        self.type("SELECT a.origin, count(*) FROM flights a JOIN flights b USING (id) GROUP BY 1")
        self.press("Plan")
        self.sees(".plan", "join")
        self.picture("plan")

    def test_the_theme_is_switched_and_remembered(self):
        def background():
            return self.find("body").value_of_css_property("background-color")
        before = background()
        self.press("Theme")
        switched = background()
        self.browser.refresh()
        self.find("input[type=password]").send_keys(ADMIN[1], Keys.ENTER)
        self.sees("aside", "flights")
        self.assertEqual((switched != before, background()), (True, switched))
        self.press("Theme")

    def test_a_new_user_is_told_what_is_empty_or_hidden(self):
        self.node.rows("CREATE USER ann PASSWORD 'hers'")
        self.press("Sign out")
        self.find("input[name=user]").send_keys(
            Keys.CONTROL, "a", Keys.NULL, "ann", Keys.TAB, "hers", Keys.ENTER)
        self.sees("aside", "No tables yet")
        self.picture("empty")
        self.press("Cluster")
        self.sees("[aria-label=Events]", "Only an administrator")
        self.sees(".node", "alive")

    def test_the_editor_completes_names_and_points_at_errors(self):
        editor = self.type("SELECT * FROM fli")
        self.offers("flights")
        # The driver blurs the editor before typing into it anew, which would close the list later.
        webdriver.ActionChains(self.browser).send_keys("ghts WHERE orig").perform()
        self.offers("origin")
        self.picture("completion")
        self.run_sql("SELECT dealy FROM flights")
        self.sees("[role=alert]", 'column "dealy" does not exist')
        self.picture("error")
        webdriver.ActionChains(self.browser).send_keys("_").perform()
        self.assertEqual(editor.text, "SELECT _dealy FROM flights")

    def test_a_selection_outlasts_a_visit_to_another_view(self):
        editor = self.type("SELECT 1", Keys.CONTROL, "a")
        self.press("Load")
        self.find(".drop")
        self.press("Query")
        self.find(".editor")
        self.assertEqual(editor.text, "SELECT 1")

    def test_a_large_result_is_cut_short_and_keeps_its_digits(self):
        self.run_sql("SELECT n, '[9007199254740993]'::jsonb, repeat('[x', 500) "
                     "FROM generate_series(1, 1000000) n")
        self.sees(".summary", "The first ")
        self.sees(".lines", "[9007199254740993]")
        self.browser.execute_script("document.querySelector('.grid').scrollTop = 26 * 5000")
        self.sees(".lines", "5005")

    def test_markup_stays_text_and_a_formula_is_downloaded_as_text(self):
        self.node.rows(f'CREATE TABLE "{MARKUP}" AS '
                       f'SELECT $${MARKUP}$$ AS "{MARKUP}", \'=1+1\' AS f')
        self.press("Cluster")
        self.sees("[aria-label=Tablets]", MARKUP)
        self.press("Query")
        self.sees("aside", MARKUP)
        self.find("aside summary").click()
        self.press("Show rows")
        self.sees("[role=columnheader]", MARKUP)
        self.sees("[role=cell]", MARKUP)
        self.press("Download")
        download = self.folder / "result.csv"
        wait_for(lambda: download.exists() and download.stat().st_size, "the download")
        self.assertIn("'=1+1", download.read_text())
        self.node.rows(f'DROP TABLE "{MARKUP}" FORCE')

    def test_a_file_is_previewed_and_then_loaded(self):
        file = self.folder / "Zip Codes.csv"
        file.write_text("Zip;City;Area\n00501;Holtsville;1,5\n10001;New York;2,25\n")
        self.press("Load")
        self.find("input[type=file]").send_keys(str(file))
        self.sees("pre", "CREATE TABLE zip_codes (zip text, city text, area double precision)")
        self.sees(".lines", "00501")
        self.picture("load")
        self.assertEqual(self.node.sql("TABLE zip_codes").outcome, "42P01")
        self.find("button.primary").click()
        self.sees("[role=status]", "Loaded 2 rows")
        self.assertEqual(self.node.rows("SELECT sum(area) FROM zip_codes"), [[3.75]])
        self.find("button.primary").click()
        self.sees("[role=status]", "Nothing new is written")
        self.press("Cluster")
        self.sees("[aria-label=Loads]", "zip_codes")

    def test_a_dropped_file_with_a_bad_row_is_refused(self):
        self.drop("flights.csv", "id,delay\n1,late\n")
        self.sees("[role=alert]", 'line 2, column "delay"')
        self.picture("load-error")
        self.drop("flights.csv", "id,delay\n1,7\n")
        self.sees(".output", "these rows will be added")

    def test_a_running_query_is_cancelled_from_the_cluster_page(self):
        self.run_sql("SELECT pg_sleep(600)")
        self.press("Cluster")
        self.sees("[aria-label='Running queries']", "pg_sleep")
        self.picture("running")
        self.browser.execute_script("document.querySelector('button[data-id]').click()")
        self.press("Query")
        self.sees("[role=alert]", "57014")

    def test_a_killed_node_turns_dead_and_its_tablets_heal(self):
        self.press("Cluster")
        self.sees("[aria-label=Tablets]", "all healthy")
        self.nodes[2].kill()
        self.addCleanup(lambda: self.nodes[2].start("--join", self.node.address).wait())
        self.sees(".node", "dead")
        self.sees("[aria-label=Tablets]", "degraded")
        self.picture("cluster")
        self.node.rows("ALTER SYSTEM SET replace_dead_after = '1s'")
        wait_for(lambda: self.browser.execute_script(
            "return [...document.querySelectorAll('tr')].some(row => "
            "/^flights.*all healthy/s.test(row.innerText))"), "the tablets to heal")
        self.node.rows("ALTER SYSTEM RESET replace_dead_after")
