import json

import numpy as np
from side import given
from sklearn.metrics import roc_auc_score

labels = np.fromfile(f"{given['data']}.test.labels", np.float32)
print(json.dumps({"auc": roc_auc_score(labels, np.fromfile(given["out"], np.float32))}))
