import numpy as np
from harness import Sample, normal, uniform

AUDIO = normal(9, 2, dtype=np.float32)
FRAMES = np.stack([AUDIO[:6].T, AUDIO[2:8].T], 1)
MAGNITUDES = abs(np.fft.rfft(FRAMES * np.hanning(7)[:-1], 8))
CEPSTRUM = {"filterbank_channel_count": 3, "dct_coefficient_count": 2}


def mfcc(power):
    mels = np.log1p(np.arange(9) * 500 / 700)
    corners = np.linspace(np.log1p(20 / 700), mels[-1], 5)
    filters = np.transpose([np.interp(mels, corners[c : c + 3], [0, 1, 0]) for c in range(3)])
    waves = np.cos(np.outer(np.arange(3) + 0.5, range(2)) * np.pi / 3) * np.sqrt(2 / 3)
    return np.log(np.sqrt(power) @ filters) @ waves


SAMPLES = [
    Sample("AudioSpectrogram", AUDIO, window_size=6, stride=2, expect=MAGNITUDES),
    Sample("Mfcc", uniform(1, 2, 1, 2, 9, dtype=np.float32), 8000, **CEPSTRUM, expect=mfcc),
]
