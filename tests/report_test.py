"""The report, in headless Chromium."""
import os
import pathlib
import subprocess
import tempfile
import unittest

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

ROOT = pathlib.Path(__file__).resolve().parent.parent
MARKUP = "</script><img src=x onerror=document.title=1><!--"


class Report(unittest.TestCase):

    @classmethod
    def setUpClass(cls):
        cls.folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        options = webdriver.ChromeOptions()
        # No name resolves, so the page must hold all that it needs.
        for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage",
                     "--disable-background-networking", "--no-proxy-server",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"):
            options.add_argument(flag)
        cls.browser = cls.enterClassContext(webdriver.Chrome(
            service=Service("/usr/bin/chromedriver"), options=options))

    def clharvest(self, *arguments, source=None):
        subprocess.run(
            [os.environ["CLHARVEST_PROGRAM"], "--db", self.id() + ".db", *arguments],
            cwd=self.folder, input=source, text=True, check=True, capture_output=True,
            env=os.environ | {"CLHARVEST_LOCK_FILE": str(self.folder / "lock")})

    def text(self, element):
        return self.browser.find_element("id", element).text

    def wait_for(self, element, part):
        WebDriverWait(self.browser, 60).until(lambda _: part in self.text(element))

    def open_report(self):
        self.clharvest("report", "-o", "report.html")
        self.browser.get((self.folder / "report.html").as_uri())
        self.wait_for("summary", " result")

    def plotted(self, chart):
        return self.browser.execute_script(
            "return Object.fromEntries(Chart.getChart(arguments[0]).data.datasets.map("
            "(set) => [set.label ?? '', set.data]))", chart)

    def test_shows_the_results_and_takes_kernel_text_for_text(self):
        work = ["--device", "pocl", "--device", "oclgrind", "--size", "64,128",
                "--runs", "2"]
        self.clharvest("run", ROOT / "data/saxpy.cl", ROOT / "data/typo.cl", *work)
        self.clharvest("add", "-", "--origin", MARKUP,
                       source=f"// {MARKUP}\nkernel void odd(global int* a) {{}}")
        self.open_report()
        self.assertEqual(self.text("summary"), "3 kernels, 6 results, 2 devices.")
        self.assertIn("Of 2 kernels, 1 pass", self.text("corpus-answer"))
        self.assertRegex(self.text("reasons"), r"1 50%\sit does not compile")
        self.assertIn("1 use of undeclared identifier 'factor'", self.text("errors"))
        times = self.plotted("times")["Oclgrind_Simulator"]
        self.assertEqual([point["x"] for point in times], [64, 128])
        self.assertEqual(set(self.plotted("features")), {"local", MARKUP})
        self.assertEqual(sum(self.plotted("speedups")[""]), 2)

        for phrase, element, part in (("onerror", "source", MARKUP),
                                      ("saxpy", "plan", "64 work-items in groups")):
            search = self.browser.find_element("id", "search")
            search.clear()
            search.send_keys(phrase)
            WebDriverWait(self.browser, 60).until(
                lambda _: self.text("found") == "1–1 of 1"
                and phrase in self.text("kernels"))
            self.browser.find_element("css selector", "#kernels td").click()
            self.wait_for(element, part)
        self.assertEqual(self.browser.find_elements("tag name", "img"), [])
        self.assertEqual(self.browser.title, "clharvest report")
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_answers_for_a_tuning_candidates_and_an_application(self):
        saxpy = ROOT / "data/saxpy.cl"
        brief = ["--device", "pocl", "--size", "64", "--runs", "2", "--seeds", "1"]
        (self.folder / "scaled.cl").write_text(
            saxpy.read_text().replace("a * x", "SCALE * a * x"))
        self.clharvest("tune", "scaled.cl", "--param", "SCALE=1,2", "--groups", "8,16",
                       *brief)
        self.clharvest("check", "--reference", saxpy, saxpy, "scaled.cl", "-DSCALE=2",
                       *brief)
        (self.folder / "app.log").write_text(
            "clEnqueueTask ; quick ; 10\n" * 10 + "clEnqueueTask ; slow ; 300\n")
        self.clharvest("import", "app.log")
        self.browser.set_window_size(390, 800)
        self.open_report()
        self.assertIn("The best is SCALE=1 group", self.text("tuning-answer"))
        self.assertRegex(self.text("space"), r"SCALE=1 SCALE=2\n8 \S+× ✕\n16 \S+× ✕")
        self.assertIn("1 of 2 candidates is right", self.text("check-answer"))
        self.assertIn("scaled.cl MISMATCH", self.text("verdicts"))
        self.assertIn("slow takes 75% of", self.text("application-devices"))
        self.assertRegex(self.text("kernels"), r"MATCH × 2 \S+ .s.* -DSCALE=1")
        self.assertFalse(self.browser.execute_script(
            "const page = document.documentElement;"
            "return page.scrollWidth > page.clientWidth"))
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_database_without_results_shows_only_its_kernels(self):
        self.clharvest("add", ROOT / "data/typo.cl")
        self.open_report()
        headings = self.browser.find_elements("tag name", "h2")
        self.assertEqual([one.text for one in headings if one.text], ["Kernels"])


if __name__ == "__main__":
    unittest.main()
