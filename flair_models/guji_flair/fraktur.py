"""How OCR misreads Fraktur print."""

import re
from collections.abc import Iterable

#: What each letter can turn into, by the likeness of its shape. A repeated form is likelier.
_TABLE = """
ſ:f,f,f,s,l,i f:ſ,s,s,t n:u,u,u,ii,ri,m u:n,n,n,ii,ü,a c:e,e,o e:c,c,c,o,s m:in,rn,ni,n
i:l,t,r,j,! l:i,t,I,! t:l,k,i,r r:x,t,v,i x:r h:b,y,li b:h,d,v d:b,v,o v:o,d,r o:v,a,e a:u,o,n
k:t,l,f w:v,m,iv z:g,; g:q,a,z s:ö,S,« y:h,v ß:tz,ſſ,h ä:aͤ,aͤ,a,ü ö:oͤ,oͤ,o,s ü:uͤ,uͤ,u,ii
B:V,V,P V:B,B,D N:R,R,M R:N,N,K I:J,J,Z J:I,I,Z C:E,E,L E:C,C,G G:S,E S:G,E A:U,N U:A,N M:W W:M
D:O O:D,Q K:R T:L,Z ,:. -:⸗,⸗,=
"""
_CONFUSIONS = {group[0]: group[2:].split(",") for group in _TABLE.split()} | {".": [","]}
#: Fraktur has the long s everywhere but at the end of a word.
_LONG_S = re.compile(r"s(?=[a-zäöü])")
#: This share of changes inside a word break it at a line's end, in one of these ways.
_BROKEN = 0.08
_HYPHENS = ("⸗ ", "- ", "¬ ", " ")


def misread(text: str, changes: Iterable[tuple[int, float]], long_s: bool) -> str:
    """Change each place by its draw from 0 to 1, if its letter can. `long_s` allows ſ."""
    printed = _LONG_S.sub("ſ", text)
    characters = list(printed if long_s else text)
    for place, draw in changes:
        around = text[max(place - 2, 0) : place + 2]
        if draw < _BROKEN and len(around) == 4 and around.isalpha() and around[1:].islower():
            characters[place] = _HYPHENS[int(draw / _BROKEN * len(_HYPHENS))] + characters[place]
        elif forms := _CONFUSIONS.get(printed[place]):
            characters[place] = forms[int(draw * len(forms))].replace("ſ", "ſ" if long_s else "s")
    return "".join(characters)
