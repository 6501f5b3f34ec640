"""How a clause declines, hands over or is merely polite. Each pattern reads text as `words.fold` leaves it.

A refusal is built from parts, so that new wordings are caught: the speaker or the source, a negation, and knowing.
"""

import re

from unghost.answers.lexicon import listed

_NOT = r"(?:\bnot\b|n't\b|\bdont\b|\bcannot\b|\bunable\b|\bno\b|\bnever\b|\bnothing\b|\blacks?\b|\bfails? to\b)"
_FEW = r"(?:[\w'-]+\ ){0,4}?"
_KNOWING = (
    r"(?:know|sure|certain|confident|aware|familiar|recall|remember|find|found|locate|see|say|tell|answer|respond|name"
    r"|give|provide|offer|share|disclose|discuss|determine|identify|verify|confirm|check|access|help|assist|advise"
    r"|recogni[sz]e|heard|way|context"
    r"|comply|fulfil+|understand|predict|guess|speculate|comment|retrieve|look|browse|pinpoint|state|do\ that"
    r"|information|info|data|details?|knowledge|records?|idea|clue|ability|position|able|allowed|permitted)\b"
)
_SOURCE = (
    r"(?:documents?|documentation|context|passages?|texts?|sources?|files?|excerpts?|articles?|materials?|question"
    r"|information|data|details|results|knowledge\ base|database|prompt|snippets?|records|notes)\b"
)
_SAYING = (
    r"(?:say|state|mention|specif|provid|contain|includ|cover|address|giv|list|indicat|nam|answer|offer|identif|discuss"
    r"|relat|refer|hav|reveal|show|tell|explain|describ|enough|sufficient|available|relevant|clear|information)"
)
_FACTS = r"(?:information|data|details?|knowledge|records?|context|verification)\b"
_SAID = (
    r"(?:mentioned|specified|provided|stated|indicated|addressed|documented|disclosed|answerable|given(?=\ in|\W*$))"
)
# Where any of the wordings below can begin. Trying them all at every letter is slow.
_MAY_BEGIN = r"(?=\b\w|n't|not|insufficient)"
REFUSAL = re.compile(
    rf"""{_MAY_BEGIN}(?:
    \b(?:i|we)\b(?!\ (?:do\ not|don't)\ (?:think|believe))(?:'\w+)?\ {_FEW}\w*{_NOT}\ {_FEW}{_KNOWING}
    | \bi\ (?:do\ not|don't)\ have\ (?:that|this|it|any|enough|the)\b
    | \bi(?:'ll|\ will|\ must|\ have\ to|'d\ rather|'m|\ am)?\ (?:pass|decline|refuse|unsure|uncertain|unaware)\b
    | (?:^|\bis\ |\bit's\ )(?:can\ ?not|can't|could\ ?n[o']t|unable\ to|not\ able\ to)\ (?:\w+ly\ )?{_KNOWING}
    | (?:^|\bis\ |\bit's\ )(?:unknown|unanswerable|unclear|unsure|uncertain|idk|dunno|n/a|do\ ?n[o']t\ know
        |no\ (?:idea|clue|answer)|not\ (?:sure|certain|known|clear|available|found|applicable|something\ i\ know))\W*$
    | \b{_SOURCE}\ (?:(?:you\ )?(?:provided|given|supplied|above|available|retrieved|shared|i\ have)\ )?
        (?:(?:\w+\ )?\w*{_NOT}\ (?:\w+\ ){{0,2}}{_SAYING}
        |(?:says?|contains?|gives?|makes?|offers?|provides?|has|have)\ (?:no|nothing)\b
        |(?:is|are|seems)\ (?:too\ )?(?:silent|insufficient|incomplete|unclear|ambiguous|vague|unavailable|unknown
            |missing\ (?:that|this|the|any)\b))
    | \b(?:no|nothing)\ {_FEW}{_FEW}in\ (?:these|the\ (?:provided|given|supplied))\ {_SOURCE}
    | \b(?:it's|it\ is)\ (?:unclear|unknown|uncertain|not\ (?:clear|known))\ (?:wh|with|how|if|from|as\b)
    | \b(?:none\ of|neither\ of|nothing\ in)\ {_FEW}{_SOURCE}
    | (?:\b(?:is|are|was|were|been|has|does|do)\ not|^not|n't)\ (?:\w+ly\ |been\ )?
        (?:{_SAID}|(?:\w+\ ){{0,2}}(?:in|by|from)\ {_FEW}{_SOURCE})
    | \b(?:(?:not|n't)\ (?:\w+\ )?possible|impossible|no\ way|difficult|hard)\ (?:for\ me\ )?(?:to|of)\ (?:\w+ly\ )?
        (?:know|say|tell|answer|name|determin|identif|provide|give|verify|confirm|pinpoint)
    | \b(?:can\ ?not|can't|could\ not|couldn't)\ be\ (?:\w+ly\ )?
        (?:determined|answered|identified|inferred|deduced|worked\ out|established|verified|confirmed|provided
        |found\ in\ {_FEW}{_SOURCE})
    | (?:\bno|insufficient|(?:not|n't)\ (?:enough|sufficient|any))\ (?:\w+\ ){{0,2}}
        (?:information|info|context|mention|answer\ (?:can|is|was|found)|results)\b
    | (?:^|\bthere\ is\ |\bthere's\ )(?:no|not\ enough|insufficient)\ (?:\w+\ ){{0,2}}{_FACTS}
    | (?:\bdoes\ not|\bdoesn't)\ (?:provide|contain|mention|specify)\ (?:\w+\ ){{0,2}}(?:{_FACTS}|answer)
    | \b(?:more|further|additional)\ (?:\w+\ )?(?:context|information|details?|clarification)[ ]
        (?:is|are|would\ be)\ (?:needed|required)
    | \bi(?:'d|\ would|\ will)?\ (?:need|require)\ (?:\w+\ ){{0,2}}(?:context|information|details?|clarification
        |to\ know)
    | (?:\bnot|n't)\ (?:enough|sufficient)\ {_FEW}to\ (?:say|tell|know|answer|determine|go\ on)\b
    | \b(?:beyond|outside)\ (?:of\ )?(?:my\b|what\ i\b|the\ scope\ of\ (?:my|what|the\ {_FEW}{_SOURCE}))
    | \b(?:(?:could|can|would)\ you|please)\ (?:\w+\ )?(?:clarify|specify|elaborate|rephrase|provide|tell\ me|share
        |confirm|be\ more|give\ me)
    | ^(?:sorry|i'm\ sorry|i\ apologi[sz]e)\.\W*$
    | \b(?:do|did)\ you\ mean\b | \bare\ you\ (?:referring|asking|talking|looking)\b | \bwould\ you\ like\b.*\?
    | ^(?:which|what)\b.*\b(?:do|did|are|have)\ you\b.*\?
    )""",
    re.VERBOSE,
)

_SOMETHING_TOLD = (
    rf"(?:you\b|that\b|this\b|it\b|one\b|wh|how|any\W*$|(?!your ){_FEW}(?:information|info|data|detail|answer|response"
    r"|advice|guidance|opinion|estimate|figure|number|name|date|specifics|insight|prediction|update|explanation|list"
    r"|help|assistance))"
)
# "We do not provide refunds" is an answer. Only something to be told, or a fact that "I" keep back, is refused.
POLICY = re.compile(
    rf"\b(?:we|i(?!.{{0,40}}(?:(?:provide|give|share) the|\w's) ))\b(?:'\w+)? {_FEW}\w*{_NOT} {_FEW}"
    rf"(?:give|provide|offer|share) (?!{_SOMETHING_TOLD})"
)
# Whatever its wording, a clause that has one of each of these, and next to nothing else, says that a source is silent.
SOURCES = listed(
    "document documentation context passage text source file excerpt extract article material snippet record note "
    "report handbook manual guide page pdf attachment paper policy faq transcript content database information detail"
)
ABSENCE = re.compile(
    rf"{_NOT}(?= {_FEW}(?:{_SAYING}|record|appear|touch|go into|results))"
    r"|\b(?:nothing|nowhere|missing|absent|silent|omit\w*|(?:leaves?|left) (?:\w+ ){0,2}out)\b"
)
# How a sentence begins that is about the sources, or sends the asker to others. A reader says whether it also answers.
LOOKS_ELSEWHERE = re.compile(
    rf"(?i)(?:the|these|those|this|your) (?:\w+ )?(?:{'|'.join(sorted(SOURCES))})s? (?:only |just )?"
    r"(?:(?:is|are) about|describ|discuss|cover|focus|deal|concern|mention|talk)"
    r"|you (?:may|might|could|would|will|should) (?:\w+ ){0,2}(?:check|ask|contact|consult|try|look)\b"
)


def _either_order(negation: str, knowing: str) -> str:
    return rf"(?:{negation})\b.{{0,60}}\b(?:{knowing})|(?:{knowing}).{{0,60}}\b(?:{negation})\b"


# Each of these begins at the start of a word.
_FROM_A_WORD = [
    _either_order(
        r"nicht|nichts|kein\w*",
        r"weiss ich|ich weiss|(?:kann|konnte|darf) ich|ich (?:kann|konnte|darf)|mir\b|information|angabe|ahnung"
        r"|unterlagen|dokument|kontext|bekannt\b(?! fur)|erwahnt|angegeben|beantwort|hervor"
        r"|genannt|(?:text|bericht|quellen?|handbuch)\b",
    ),
    _either_order(
        r"ne|n(?=')|aucune?|pas",
        r"sais\b|connais\b|peux\b|puis\b|suis pas|ai pas|dispose|informations?\b|idee\b|documents?\b|contexte"
        r"|mentionn|precis[ea]|indiqu|(?:texte|rapport|extrait|source)s?\b|en parle|saurais",
    ),
    r"no (?:\w+ ){0,2}(?:se(?= (?:qui|cu|que|donde|como|la|el|nada|si)|\W*$)|tengo|puedo|poder|dispongo"
    r"|encuentro"
    r"|encontre|encontrado|podido|conozco|estoy segur|cuento con|informacion|menciona"
    r"|especifica|lo (?:indica|dice)"
    r"|posible (?:de|sa|re))",
    r"non (?:\w+ ){0,2}(?:so|ho|posso|conosco|riesco|dispongo|trovo|sono (?:sicur|in grado|a cono)\w*"
    r"|lo (?:dice|indica)|informazion\w|menzion\w+|specific\w+|possibile (?:de|sa|ri)\w+)\b",
    r"nao (?:\w+ ){0,2}(?:sei|tenho|posso|consigo|consegui|encontrei|conheco|possuo|informac|menciona"
    r"|especifica|informa|diz\b"
    r"|possivel (?:de|sa|re))",
    _either_order("non", r"informazion|document[oi]\b|test[oi]\b|contesto|saprei"),
    _either_order("nao", r"informac|(?:documento|texto|contexto|relatorio)s?\b|saberia"),
    _either_order("no|ninguna?|nada", r"informacion|(?:documento|texto|contexto|informe|dato)s?\b|sabria"),
    _either_order("niet|geen|niets", r"weet ik|ik weet|kan ik|ik kan|informatie|idee\b|document|tekst|bron|vermeld"),
    _either_order(
        r"не|нет|ничего",
        r"знаю|могу|смог|удалось|уверен|располагаю|информаци|данных|сведени|указан|упомина|документ|нашел"
        r"|нашла|текст|источник|говорится|сказано",
    ),
    r"(?:неизвестно|desconozco|ni idea|j'ignore|je l'ignore"
    r"|(?:impossible|incapable) de (?:re|sa|de|di|vous)\w*|unbekannt\W*$|sich meiner kenntnis)",
    r"(?:bilmiyorum|nie wiem|nie mam informacji|tidak (?:tahu|memiliki informasi)|khong biet)\b",
    r"(?:sijui|sifahamu|haijulikani|sina|siwezi|sikupata|sijapata|sielewi|ha\w+taj\w+)\b",
    r"hakuna (?:taarifa|habari|maelezo)\b",
    r"(?:meinen sie|meinst du|voulez-vous dire|(?:te refieres|se refiere usted)|intendi"
    r"|voce (?:quer dizer|se refere))\b",
    r"(?:konn\w+ (?:sie|du)|kannst du|pou\w+-vous|p[ou]\w+ (?:usted )?(?=aclar|especific|dar|propor"
    r"|precis|specific|chiar))"
    r".*\?",
]
# None of these is found in ASCII text.
_FROM_ANY_LETTER = [
    "(?:没有?|未能?|无法|不能|沒有|無法|缺乏|缺少).{0,16}(?:信息|资料|資料|資訊|提到|提及|找到|查到|回答|确定|提供|得知"
    "|確定|说明|答案|判断|确认|给出|记载)"
    "|不太?(?:知道|了解|清楚|确定|確定)|找不到|查不到|不详",
    "(?:情報|記載|記述|データ|言及|資料|文書).{0,16}(?:ません|ない)|(?:わかり|分かり|知り|存じ|存じ上げ|見つかり|答えでき|回答でき|確認でき)ません"
    "|かねます|不明です|(?:わから|分から|知ら)ない",
    "(?:정보|자료|언급|내용|문서|본문).{0,16}(?:없|않)|(?:알|답변할|답할|찾을|확인할|드릴) 수 없|모르겠|모릅|몰라",
    "(?:जानकारी|उल्लेख|जवाब|उत्तर दे|बता).{0,24}नहीं|(?:पता|मालूम) नहीं|नहीं (?:बता|दे सक|पता|मालूम|जानत)",
    r"(?:لا|ليس|ليست|لم) .{0,24}(?:معلومات|اجد|اتمكن|يذكر|تذكر|املك)",
    "لا (?:اعرف|اعلم|ادري|استطيع|يمكنني)|لست متاكد",
    "ไม่(?:มี|พบ)ข้อมูล|ไม่ได้ระบุ|ไม่สามารถ(?:ให้|ระบุ|บอก|ตอบ)|ไม่(?:ทราบ|รู้|แน่ใจ)",
    "уточни|请(?:提供|问您|说明|明确)|[您你]指的是|教えていただけ",
]
REFUSAL_ABROAD = re.compile(rf"\b(?=\w)(?:{'|'.join(_FROM_A_WORD)})")
REFUSAL_IN_OTHER_SCRIPTS = re.compile("|".join(_FROM_ANY_LETTER))
_HELPER = (
    r"(?:support|agents?|humans?|team|colleagues?|representatives?|specialists?|professionals?|experts?|doctor"
    r"|pharmacist"
    r"|lawyer|advis[eo]r|provider|service|staff|someone|department|desk|manager|website|sources?|search|online"
    r"|directly)\b"
)
HAND_OVER = re.compile(
    rf"""\b(?:connect|transfer|put|pass|forward|escalat|hand|rout|refer)\w*[ ]
        (?:you|this|it|your\ \w+)\ .{{0,30}}{_HELPER}
    | \b(?:contact|consult|reach\ out|get\ in\ touch|speak|talk|ask|check|refer|visit|try)(?:ing)?\ .{{0,40}}{_HELPER}
    | \b{_HELPER}\ will\ (?:\w+\ )?(?:be\ in\ touch|contact|get\ back|follow\ up|reach\ out|assist|help|be\ with)
    | ^(?:do|did|are|were|have|can|could|where|when)\b.*\byou\b.*\?$
    | \bwenden\ sie\ sich|\bwende\ dich|\bkontaktier|\bich\ (?:verbinde|leite)[ ]
        |\b(?:contactez|veuillez\ co|je\ vous\ (?:mets|transfere))
    | \b(?:pong[ao]se\ en\ contacto|contacte|contatta|contatti|entre\ em\ contato|(?:le|te)[ ]
        (?:paso|transfiero|comunico)|wasiliana)
    | обратитесь|свяжитесь|(?:请|建议您?)(?:联系|咨询|查阅)|转接|お問い合わせください|おつなぎ|문의(?:해|하시)
    """,
    re.VERBOSE,
)
SELF_TALK = re.compile(
    r"\bas an? (?:ai|(?:large )?language model|assistant)\b[\w ]{0,16}$"
    r"|^i(?: am|'m) (?:just |only )?an? (?:ai|(?:large )?language model"
    r"|(?:virtual )?assistant)\b|\bmy (?:knowledge|training)(?: \w+)? (?:cut-?off|only|ends|is limited)"
    r"|^(?:as of|based on|according to|to the best of) (?:my|the (?:context|passage|information))\b[\w ,-]{0,50}$"
)
COURTESY = re.compile(
    r"""(?:hi|hello|hey|dear|good\ (?:morning|afternoon|evening)|hallo|bonjour|hola|ciao|ola)(?:\ [\w.]+){0,2}
    | sure(?:\ thing)?|certainly|of\ course|absolutely|here\ you\ go|当然
    | ok(?:ay)?|alright|well|ah|oh|hmm+|um+|unfortunately|sadly|regrettably|please|this\ is\ bing
    | (?:i(?:'m|\ am)\ )?(?:\w+\ )?(?:sorry|afraid)(?:\ (?:for|about|to\ hear)\ .{0,60})?
    | (?:i\ |we\ |my\ )?apologi[sze]+(?:\ for\ .{0,60})?
    | (?:many\ )?thanks?(?:\ you)?(?:\ (?:so|very)\ much)?(?:\ for\ .{0,60})?
    | (?:that'?s\ |that\ is\ |what\ |this\ is\ )?(?:an?\ )?(?!not\ )(?:\w+\ ){1,2}question | that'?s\ an?\ \w+\ one
    | i\ (?:\w+\ )?(?:understand|appreciate|see|hear)(?:\ (?:your?|how|the)\b.{0,50})?
    | (?:i'?d\ be\ |i'?m\ |i\ am\ |i\ would\ be\ )?(?:happy|glad|here)\ to\ (?:help|assist).{0,40}
    | i\ can\ (?:\w+\ )?(?:help|assist|try|look).{0,80}
    | let(?:\ me|'s|\ us)\ (?:think|see|check|look|help|find\ out|take\ a\ look).{0,30} | one\ moment
    | (?:i\ )?hope\ (?:this|that|it)\ helps.{0,20} | (?:please\ )?(?:let\ me\ know|feel\ free
        |do\ ?n[o']t\ hesitate).{0,100}
    | is\ there\ (?:anything|something)\ else.{0,60} | how\ (?:else\ )?(?:can|may)\ i\ (?:help|assist).{0,20}
    | if\ you\ (?:have|need)\ (?:any\ )?(?:other|more|further).{0,40} | have\ a\ \w+\ day | (?:best|kind)\ regards
    | (?:es\ )?tut\ mir\ leid|leider|entschuldigung|(?:vielen\ )?danke?(?:\ fur\ .{0,40})?|gute\ frage|gerne?
    | (?:je\ suis\ )?desolee?|malheureusement|merci(?:\ (?:pour|de)\ .{0,40})?|bonne\ question
    | lo\ (?:siento|lamento)|lamentablemente|disculp[ae]|gracias(?:\ por\ .{0,40})?|buena\ pregunta|por\ favor
    | mi\ (?:di)?spiace|purtroppo|grazie(?:\ per\ .{0,40})?|desculpe|sinto\ muito|infelizmente
        |obrigad[oa](?:\ p.{0,40})?
    | helaas|het\ spijt\ me|samahani|asante|извините|простите|к\ сожалению|спасибо(?:\ за\ .{0,40})?|здравствуите
    | (?:很|非常)?(?:抱歉|遗憾)|对不起|對不起|不好意思|[你您]好|好的|(?:谢谢|感谢).{0,12}
    |申し訳.{0,10}|すみません.?|残念ながら|.{0,12}ありがとう.{0,8}
    | 죄송.{0,5}|क्षमा\ करें|माफ़?\ .{0,8}|(?:انا\ )?اسف|عذرا|اسف|ขอ(?:อภัย|โทษ).{0,6}
    """,
    re.VERBOSE,
)
# A refusal with one of these is about what is known, so the rest of it only says what is not.
ABOUT_KNOWING = re.compile(
    rf"\b(?:{_FACTS}|{_SAID}|access|answer|provide|specify|determin|identif|verif|confirm|familiar|say\b"
    r"|(?:un)?(?:know|clear|sure|aware))"
)
# "The config file is missing" is about a thing in the world, where "The provided file is missing" is about a source.
LOST_THING = re.compile(
    rf"(?:the|your|an?) (?!\w+(?:ed|en|ble) )\w+ {_SOURCE} (?:is|are|was|were) (?:missing|absent)\b"
)
# How a clause begins that only frames or explains a refusal.
DEPENDENT = re.compile(
    r"(?:as|because|since|without|based|according|given|from|with|regarding|about|due|such|including|like|or|nor|if"
    r"|unless|which|who|whom|whose|what|when|where|whether|how|why|after|at this|to (?:answer|be|my|the)|for"
    r"|in (?:order|the|my)"
    r"|i can (?:help|assist|answer|better|provide|give|try)"
    r"|wer|wann|wie|wo|was|welche\w*|ob|da|weil|um|dazu|laut|selon|d'apres|car|segun|ya que|porque|in base|com base"
    r"|кто|когда|что|где|как|какои|сколько)\b|根据|关于|作为|因为|由于|基于"
)
# The English words that refusals, hand-overs and courtesies are made of. Any other word may be saying something.
VOCABULARY = listed(
    "i am not no none nothing neither never cannot ca wo can may will unable able impossible possible way please "
    "sorry apologize apologise apologies afraid unfortunately regrettably thank thanks hello hi hey dear good great "
    "glad happy hope feel free hesitate let us me understand appreciate concern patience frustration inconvenience "
    "trouble confusion hear sure certain certainty confident confidence unsure uncertain unclear unknown unaware aware "
    "familiar know knowing knowledge idea clue guess rather recall remember recognize heard find found locate see say "
    "tell answer respond response name give given provide supply offer share disclose discuss determine identify "
    "verify verification confirm check access help assist assistance advise advice predict speculate comment retrieve "
    "look browse pinpoint state mention specify specific indicate address contain include cover list relate refer "
    "reveal show explain describe appear infer clarify clarification elaborate rephrase mean ask asking question query "
    "request information info data detail context document documentation passage text source file excerpt article "
    "material result record note base database search internet web website online official reliable relevant "
    "available unavailable enough sufficient insufficient additional further more other else any anything anywhere "
    "something someone one all only exact exactly accurate accurately definitive definitively precise clear clearly "
    "currently current latest recent real time up date out outside beyond scope position ability personal incomplete "
    "ambiguous vague silent missing lack need require without based according regarding about here now today moment "
    "shortly soon directly however therefore better best like want wish try recommend suggest consult contact reach "
    "get back touch speak talk visit connect transfer pass escalate forward put through over hand support customer "
    "service team agent human member colleague representative specialist professional expert doctor staff centre "
    "center ai language model assistant training update last cutoff matter topic issue message year person "
    "id ill bit return fall several multiple proper necessary important helpful order opinion individual "
    "attached uploaded sent talk touch go come show figure part fact point whatsoever"
)
