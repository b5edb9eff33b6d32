"""The names in tags that corpora, subtitles, recognisers and synthesisers use, as patterns."""

ACTS = (
    r"laugh|chuckl|giggl|cough|sigh|sneez|sniffl?|gasp|groan|moan|grunt|yawn|hiccup|snort|snor"
    r"|sobb?|cry|crie|scream|shout|whistl|whisper|mumbl|mutter|murmur|stutter|stammer|scoff|pant"
    r"|inhal|exhal|breath|gulp|swallow|burp|smack|clapp?|cheer|applaud|humm|sing|ring|beep|bleep"
    r"|buzz|click|knock|slamm?|bang|bark|chirp|rustl|honk|chatter|overlapp?|hesitat|paus|speak|talk"
)
SOUNDS = (
    r"laughter|applause|music|noises?|silence|static|audio|throat|crosstalk|inaudible|chatter"
    r"|unintelligible|indistinct|indiscernible|footsteps|hesitation|lipsmack|instrumental|pause"
    r"|laugh|cough|sigh|breath|smack"
)
# These name an event only by themselves: [foreign], but not [foreign minister].
LONE_EVENTS = (
    r"sounds?|(?:non?[ _-]?)?speech|foreign(?: language)?|unclear|background|speakers?"
    r"|vocal(?:i[sz]ed)?|vocalsound|nonvocalsound|disfmarker"
)
# How a synthesiser is told to speak.
MANNERS = (
    r"happy|happily|sad|sadly|angry|angrily|excited|excitedly|neutral|fearful|disgusted|surprised"
    r"|calm|calmly|curious|sarcastic|sarcastically|nervous|nervously|softly|quietly|loudly|slowly"
    r"|cheerful|cheerfully|mischievously|frustrated|annoyed|thoughtful|accent|hissing|clucking"
)
TOKENS = (
    r"unk|oov|sil|spn|nsn|pad|blank|eps|[bse]os|sos/eos|cls|sep|mask|s\d\d?|spk|fil|sta|int|mn|ph"
    r"|uv_break|lbreak|oral|endofprompt|unsure|garbage|filler|ens|sonant"
)
# In square brackets, these are an editor's words or letters.
ANGLE_TOKENS = r"s|sc|sp|gap|other|unknown|comma|period|questionmark|exclamationpoint"
FOREIGN_EVENTS = (
    r"musik|applaus|beifall|lachen|lacht|gelächter|husten|geräusch|stille|unverständlich"
    r"|musique|applaudissements|rires?|toux|bruit|soupir|música|aplausos|risas?|tos|ruido|silencio"
    r"|ininteligible|musica|applausi|risate|risos|muziek|gelach|muzyka|müzik|musikk"
    r"|âm nhạc|cười|vỗ tay"
    r"|музыка|аплодисменты|смех|шум|кашель|неразборчиво|موسيقى|تصفيق|ضحك|संगीत|เพลง"
)
# Chinese and Japanese, which share characters.
HAN_EVENTS = (
    r"(?:背景)?(?:音[乐樂楽]|[噪杂雜雑]音|噪[声聲])|[大微苦爆]?笑[声聲い]?|笑い声|[掌哭][声聲]|鼓掌|咳嗽?|咳払い"
    r"|[叹嘆歎][气氣息]|ため息|[呼吸][吸气氣]|[静靜無]音|沉默|沈黙|停[顿頓]|[听聽]不清|不明瞭?|拍手|歓声|泣"
)
