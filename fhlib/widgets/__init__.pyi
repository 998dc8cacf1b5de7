from .app import photo_app as photo_app
from .controls import choice as choice
from .controls import slider as slider
from .controls import switch as switch
from .live import Explorer as Explorer
from .live import explore as explore
from .stills import sheet as sheet
from .stills import show as show
