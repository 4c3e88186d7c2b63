"""The three best tags of each photo from an exported ResNet-50, with torchvision alone.

Usage: python examples/torchvision_scores.py plain.pth tags.txt [--single-label] PHOTO...

The size, mean and deviation are those of a model that tagwell trained. `tagwell export torchvision` prints them.
"""

import sys
from pathlib import Path

import torch
from PIL import Image, ImageOps
from torchvision import models, transforms

if __name__ == "__main__":
    tags = Path(sys.argv[2]).read_text("utf-8").splitlines()
    network = models.resnet50(num_classes=len(tags)).eval()
    network.load_state_dict(torch.load(sys.argv[1], weights_only=True))
    prepare = transforms.Compose(
        [
            transforms.Resize((224, 224), transforms.InterpolationMode.BICUBIC),
            transforms.ToTensor(),
            transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ]
    )
    for photo in (word for word in sys.argv[3:] if word != "--single-label"):
        with torch.inference_mode():
            logits = network(prepare(ImageOps.exif_transpose(Image.open(photo)).convert("RGB"))[None])[0]
        scores = logits.softmax(0) if "--single-label" in sys.argv else logits.sigmoid()
        print(f"{photo}: " + ", ".join(f"{tags[tag]} {scores[tag]:.0%}" for tag in scores.argsort(descending=True)[:3]))
