"""A person who has no mouse. They reach each control by Tab, and must be able to see where they are."""

from playwright.sync_api import expect

MOST_TABS = 80
# The ring may be drawn on the control or on the label around it. Nothing may lie over the control's middle.
LOOK_AT_FOCUS = """wanted => {
    const control = document.activeElement;
    if (control === document.body) return { isWanted: false, isSeen: true };
    const box = control.getClientRects()[0] ?? new DOMRect();
    const middle = (start, end, most) => (Math.max(start, 0) + Math.min(end, most)) / 2;
    const [x, y] = [middle(box.left, box.right, innerWidth), middle(box.top, box.bottom, innerHeight)];
    const onTop = document.elementFromPoint(x, y);
    const isRinged = (one) => one && getComputedStyle(one).outlineStyle !== "none";
    const hasRing = [control, control.closest("label")].some(isRinged);
    return { isWanted: control === wanted, isSeen: hasRing && control.contains(onTop), html: control.outerHTML };
}"""


class Keyboard:
    def __init__(self, page):
        self.page, self.press = page, page.keyboard.press

    def reach(self, control):
        wanted = control.element_handle()
        self.page.wait_for_load_state()
        for tabs in range(MOST_TABS):
            focus = self.page.evaluate(LOOK_AT_FOCUS, wanted)
            assert focus["isSeen"] or not tabs, f"The focus cannot be seen on {focus['html']}"
            if focus["isWanted"]:
                return
            self.press("Tab")
        raise AssertionError(f"Tab never reaches {control}")

    def write(self, label, text):
        self.reach(self.page.get_by_label(label, exact=True))
        self.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(str(text))

    def use(self, name, role="button"):
        self.reach(self.page.get_by_role(role, name=name, exact=True).first)
        self.press("Enter")

    def go(self, name, role="button"):
        """Use a control that leads to another page."""
        with self.page.expect_navigation():
            self.use(name, role)

    def hears(self, text):
        expect(self.page.locator("#announcer")).to_contain_text(text)
