from support.meetings import turns


def case(model_folder):
    references = [
        turns(("A", 0, 2, "Shall we begin?"), ("B", 2, 5, "Yes, I have two figures.")),
        turns(("A", 0, 3, "The train is late."), ("B", 2.5, 4, "Again?"), ("A", 4, 6, "Again.")),
        turns(("A", 0, 2, "Good morning, everyone.")),
        turns(("A", 0, 2, "Who is next?"), ("B", 30, 32, "I am next.")),
    ]
    predictions = [
        turns(("1", 0, 2, "shall we begin"), ("2", 2, 5, "yes I have 2 fingers")),
        turns(("1", 0, 6, "the train is late again again")),
        turns(("2", 0, 1, "good morning"), ("1", 1, 2, "everyone")),
        turns(("1", 0, 2, "who is next"), ("2", 3, 5, "I am next")),
    ]
    return {"predictions": predictions, "references": references}, {"lang": "en"}
