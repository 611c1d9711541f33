"""resnet.py FOLDER: microsoft/resnet-50 as an ONNX model in FOLDER, since the hub has only its weights."""
import json
import shutil
import sys
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

folder = Path(sys.argv[1])
(folder / "onnx").mkdir(parents=True, exist_ok=True)
shutil.copyfile(hf_hub_download("microsoft/resnet-50", "config.json"), folder / "config.json")
preparing = json.loads(Path(hf_hub_download("microsoft/resnet-50", "preprocessor_config.json")).read_text())
# The hub's file gives the size in an older form, which the JavaScript package does not read.
(folder / "preprocessor_config.json").write_text(json.dumps({**preparing, "size": {"shortest_edge": preparing["size"]}}))
weights = load_file(hf_hub_download("microsoft/resnet-50", "model.safetensors"))
nodes = []


def step(operator, *inputs, output=None, **attributes):
    nodes.append(helper.make_node(operator, inputs, [output or f"value{len(nodes)}"], **attributes))
    return nodes[-1].output[0]


def convolve(value, name, stride=1):
    kernel = f"{name}.convolution.weight"
    value = step("Conv", value, kernel, strides=[stride] * 2, pads=[weights[kernel].shape[2] // 2] * 4)
    statistics = [f"{name}.normalization.{part}" for part in ("weight", "bias", "running_mean", "running_var")]
    return step("BatchNormalization", value, *statistics)


value = step("Relu", convolve("pixel_values", "resnet.embedder.embedder", 2))
value = step("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
for stage, depth in enumerate(json.loads((folder / "config.json").read_text())["depths"]):
    for layer in range(depth):
        name, stride = f"resnet.encoder.stages.{stage}.layers.{layer}", 2 if stage > 0 and layer == 0 else 1
        shortcut = convolve(value, f"{name}.shortcut", stride) if layer == 0 else value
        value = step("Relu", convolve(value, f"{name}.layer.0"))
        value = step("Relu", convolve(value, f"{name}.layer.1", stride))
        value = step("Relu", step("Add", convolve(value, f"{name}.layer.2"), shortcut))
step("GlobalAveragePool", value, output="pooler_output")

used = {name for node in nodes for name in node.input}
graph = helper.make_graph(
    nodes,
    "resnet",
    [helper.make_tensor_value_info("pixel_values", onnx.TensorProto.FLOAT, ["batch", 3, "height", "width"])],
    [helper.make_tensor_value_info("pooler_output", onnx.TensorProto.FLOAT, ["batch", 2048, 1, 1])],
    [numpy_helper.from_array(array, name) for name, array in weights.items() if name in used],
)
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "onnx/model.onnx")
