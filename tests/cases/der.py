from cases import speaker_error_rate


def case(model_folder):
    return speaker_error_rate.case(model_folder)[0], {"collar": 0.25}
