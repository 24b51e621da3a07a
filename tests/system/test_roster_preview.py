"""The preview of a class list follows each choice without a reload."""

from tests.system.pages import fill, fits_the_screen, press, sees, sign_in


def test_mapping_a_column_and_leaving_out_a_teacher(server, new_page):
    demo = server.demo(2)
    page = sign_in(new_page(phone=True), server.start().url, demo["instructor"])
    page.goto(f"{server.url}/courses/{demo['course']}/people/import/")
    fill(page, "Or paste", "Name\tKennung\nInvented Student\t0074\nInvented Teacher\t0001")
    press(page, "Preview")

    page.get_by_label("Student ID", exact=True).select_option(label="Kennung: 0074")
    sees(page, "2 to add")
    page.get_by_label("Leave out Invented Teacher").click()
    sees(page, "1 to add")
    assert fits_the_screen(page)
    press(page, "Import")

    sees(page, "Imported: 1 added.")
    sees(page, "Invented Student")
