"""What each feature's routes should do. Each module here is found by itself.

It gives `calls(scene)`, a `Call` for each route. It may give `furnish(home, scene)`, which stores what its pages
need and notes ids in `scene.places`.
"""
