"""`from_torch` and `as_torch`, against PyTorch."""

import numpy as np
import pytest

import gradc

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
nn = torch.nn
pytestmark = pytest.mark.slow


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10, 4)
        self.block = nn.TransformerEncoderLayer(4, 2, 8, 0, "gelu", batch_first=True)
        self.norm = nn.Sequential(nn.BatchNorm1d(3), nn.ReLU(), nn.BatchNorm1d(3, affine=False))
        self.head = nn.Linear(4, 10)
        self.head.weight = self.embedding.weight
        self.head.bias.requires_grad = False
        self.temperature = nn.Parameter(torch.tensor(2.0))
        self.register_buffer("shift", torch.rand(4), persistent=False)

    def forward(self, ids):
        hidden = self.norm(self.block(self.embedding(ids))) + self.shift
        return torch.sin(self.head(hidden) / self.temperature)


@pytest.mark.filterwarnings("ignore:Exporting a model while it is in training mode")
@pytest.mark.parametrize("training", [False, True])
def test_from_torch_gives_pytorch_s_names_values_and_gradients(training):
    torch.manual_seed(0)
    tagger, ids = Tagger().train(training), torch.randint(10, (5, 3))
    module = gradc.from_torch(tagger, ids[:2], dynamic_shapes=[{0: "batch"}])
    assert str(module.inputs["ids"]) == "i64[batch,3]"
    assert {"head.bias", "embedding.weight"} <= module.variables.keys() <= {*tagger.state_dict()}
    assert module.synonyms == {"head.weight": "embedding.weight"}
    module = gradc.grad(module, "trainable")
    results = dict(zip(module.outputs, gradc.compile(module)(ids.numpy()), strict=True))
    expected = tagger(ids)
    expected.sum().backward()
    np.testing.assert_allclose(results.pop(module.output_names[0]), expected.detach(), atol=1e-4)
    gradients = {f"grad_{n}": p.grad for n, p in tagger.named_parameters() if p.requires_grad}
    assert results.keys() == gradients.keys()
    for name, gradient in gradients.items():
        np.testing.assert_allclose(results[name], gradient, 1e-3, 1e-4, err_msg=name)


def test_the_dropout_of_an_attention_draws():
    class Attention(nn.Module):
        def forward(self, x):
            return nn.functional.scaled_dot_product_attention(x, x, x, dropout_p=0.5)

    ones = torch.ones(1, 1, 64, 2)
    (y,) = gradc.compile(gradc.from_torch(Attention().eval(), ones))(ones.numpy())
    assert y.std() > 0.05 and y.mean() == pytest.approx(1, abs=0.1)


def test_what_pytorch_cannot_export_is_refused():
    class Fickle(nn.Module):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    with pytest.raises(gradc.UnsupportedError, match="<Fickle>: error: PyTorch cannot export"):
        gradc.from_torch(Fickle().eval(), torch.ones(2))
    with pytest.raises(gradc.Error, match=r"takes a torch\.nn\.Module, not str"):
        gradc.from_torch("model.pt")


PROGRAM = """
input x: f64[n,2]
param w: f64[2] = [2, 3]
y = Sin(x * w)
best = ArgMax(x, 1)
z = x * x
output y, best, z
"""


def test_as_torch_has_derivatives_of_two_orders():
    function = gradc.as_torch(gradc.parse(PROGRAM))
    x = torch.rand(2, 3, dtype=torch.float64).T.requires_grad_()
    w = torch.rand(2, dtype=torch.float64, requires_grad=True)
    y, best, _ = function(x)
    assert torch.allclose(y, torch.sin(x * torch.tensor([2, 3]))) and best.equal(x.argmax(1))
    assert torch.autograd.gradcheck(lambda x: function(x)[::2], [x])
    assert torch.autograd.gradgradcheck(lambda x, w: function(x, w=w)[0], [x, w])


def test_as_torch_refuses_another_type():
    with pytest.raises(gradc.Error, match=r"'x' must be f64\[3,2\], but the value given is f32"):
        gradc.as_torch(gradc.parse(PROGRAM))(torch.ones(3, 2))
