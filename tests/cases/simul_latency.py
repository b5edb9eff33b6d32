def case(model_folder):
    outputs = {
        "das ist gut": [500, 1000, 1500],
        "wir sehen uns morgen": [1000, 1000, 2000, 2500],
        "guten Tag": [400, 1200],
        "der Zug kommt heute später": [800, 800, 1600, 2400, 3000],
    }
    traces = [
        {
            "prediction": text,
            "delays": delays,
            "elapsed": [delay + 40 * number for number, delay in enumerate(delays, 1)],
            "source_length": delays[-1],
        }
        for text, delays in outputs.items()
    ]
    references = ["das ist sehr gut", "bis morgen", "guten Tag", "der Zug hat heute Verspätung"]
    return {"predictions": traces, "references": references}, {}
