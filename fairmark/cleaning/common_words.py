"""Names that coursework often holds as ordinary words, places or eponyms. Alone, they do not give an author away."""

_WORDS = """
    abel adam adams alice amber angel april archer arch august austin autumn baker ball banks barber bass bell berry
    best bill bird bishop black block bond book booth branch bridge bridges bright brook brooks brown buck burns bush
    butler cannon carol carpenter case castle chance chase cherry child china christian church clay cliff close cook
    cope crane cross crystal daisy dale dawn days dean destiny diamond drew duke early earl east english faith fall
    farmer field fields fish fisher flint flood flower flowers ford forest foster frank free french frost gates gene
    george georgia german glass gold golden good grace grant graves gray green grey grove hall hand hardy harmony hart
    hazel head heath hill holly hood hope horn house hunt hunter india iris jack jade james jean john jordan judge july
    june justice king knight lake lamb lane large lily link little lock london long lord love lucky main major mann mark
    marks marsh mason masters mercy miles miller mills moon more newton nice nick noble north olive page paris park
    parks patience paul pearl penny person peter pierce pike pope porter post potter power powers precious price
    prince queen rain read reed rice rich river rivers robin rock root rose ruby rush sage sharp shepherd short silver
    small smart smith snow song soon south spring star steel stone storm street strong student summer swift taylor
    temple test than tong true turner user victor violet wade walker wall ward waters watt watts weeks wells west
    white will winter wise wolf wood woods wright yang young
    admin bayes dijkstra euler franklin gauss johnson jones junior moore pascal pearson pupil roman turing washington
"""
COMMON_WORDS = frozenset(_WORDS.split())
