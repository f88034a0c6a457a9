"""Published models from Hugging Face, against ONNX Runtime and PyTorch."""

from collections import OrderedDict
from itertools import pairwise

import numpy as np
import pytest
from safetensors.numpy import load_file

import gradc

torch = pytest.importorskip("torch")
hub = pytest.importorskip("huggingface_hub")
transformers = pytest.importorskip("transformers")
nn = torch.nn
pytestmark = pytest.mark.slow


def download(repository, file):
    try:
        return hub.hf_hub_download(repository, file)
    except hub.errors.LocalEntryNotFoundError:
        pytest.skip("Hugging Face cannot be reached")


def assert_near(actual, expected, name="the output"):
    expected = np.asarray(expected, np.float64)
    assert np.linalg.norm(actual - expected) <= 1e-4 * np.linalg.norm(expected), name


def pulled_back(module, inputs, cotangent):
    """Returns the output, and the gradient of each trainable variable."""
    extended = gradc.vjp(module, "trainable")
    output, *gradients = gradc.compile(extended)(*inputs, cotangent)
    names = [name.removeprefix("grad_") for name in extended.output_names[1:]]
    return output, dict(zip(names, gradients, strict=True))


def assert_gradients_near(gradients, model, output, cotangent):
    output.backward(torch.from_numpy(cotangent).to(output.dtype))
    expected = {name: p.grad for name, p in model.named_parameters() if p.grad is not None}
    assert gradients.keys() == expected.keys()
    for name, gradient in gradients.items():
        if not name.endswith(
            "key.bias"
        ):  # A softmax ignores it, so its gradient is rounding alone.
            assert_near(gradient, expected[name], name)


def noise(shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def test_minilm_from_its_onnx_file():
    onnxruntime = pytest.importorskip("onnxruntime")
    path = download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    module = gradc.load(path)
    assert {str(type) for type in module.inputs.values()} == {"i64[batch_size,sequence_length]"}
    ids = np.random.default_rng(0).integers(1000, 30000, (2, 11))
    mask = np.int64(np.arange(11) < [[11], [7]])
    feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    cotangent = noise((2, 11, 384))
    output, gradients = pulled_back(module, [feeds[name] for name in module.inputs], cotangent)
    assert_near(output, onnxruntime.InferenceSession(path).run(None, feeds)[0])

    for name, anonymous in module.synonyms.items():
        gradients[name] = gradients.pop(anonymous).T
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    hidden = model.double()(**{name: torch.from_numpy(x) for name, x in feeds.items()})[0]
    assert_gradients_near(gradients, model, hidden, cotangent)


def assert_converts(model, example, **options):
    module = gradc.from_torch(model, example, **options)
    expected = model.double()(
        example.double() if example.is_floating_point() else example, **options
    )
    expected = getattr(expected, "logits", expected)
    cotangent = noise(expected.shape)
    output, gradients = pulled_back(module, [example.numpy()], cotangent)
    assert_near(output, expected.detach())
    assert_gradients_near(gradients, model, expected, cotangent)


def test_distilgpt2_through_from_torch():
    download("distilbert/distilgpt2", "config.json")
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    assert_converts(model, torch.tensor([[464, 3290, 318, 257, 922, 2933]]), use_cache=False)


def convolution(inputs, outputs, window, stride=1):
    return nn.Conv2d(inputs, outputs, window, stride, window // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        stride = width // inputs
        self.conv1, self.bn1 = convolution(inputs, width, 3, stride), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = convolution(width, width, 3), nn.BatchNorm2d(width)
        shortcut = [convolution(inputs, width, 1, stride), nn.BatchNorm2d(width)]
        self.downsample = nn.Sequential(*shortcut if stride > 1 else ())

    def forward(self, x):
        hidden = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(hidden)) + self.downsample(x)).relu()


def resnet18():
    """The layers of timm's model under their names, which spares the tests torchvision."""
    layers = OrderedDict(conv1=convolution(3, 64, 7, 2), bn1=nn.BatchNorm2d(64))
    layers.update(act1=nn.ReLU(), maxpool=nn.MaxPool2d(3, 2, 1))
    for number, (inputs, width) in enumerate(pairwise([64, 64, 128, 256, 512]), 1):
        layers[f"layer{number}"] = nn.Sequential(Block(inputs, width), Block(width, width))
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, 1000))
    return nn.Sequential(layers)


def test_resnet18_through_from_torch():
    model = resnet18().eval()
    weights = load_file(download("timm/resnet18.a1_in1k", "model.safetensors"))
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    assert_converts(model, torch.from_numpy(noise((1, 3, 64, 64))))
