def case(model_folder):
    columns = {
        "predictions": ["猫坐在垫子上。", "今天天气真好", "", "他买了三本书和一支笔"],
        "references": [
            ["猫坐在垫子上。"],
            ["今天天气很好", "今天是好天气"],
            ["你好"],
            ["他买了三本书"],
        ],
    }
    return columns, {}
