def case(model_folder):
    columns = {
        "predictions": [["a", "b", "c"], ["d", "e"], [], [7, 8, 9]],
        "references": ["b", ["d", "x"], "a", [9]],
    }
    return columns, {}
