def case(model_folder):
    columns = {
        "predictions": ["It has 50 turns.", "the cat sat", "", "one two three four"],
        "references": ["it has fifty turns", "the cat sat down", "hello", "one too three"],
    }
    return columns, {"lang": "en"}
