from tfforensics.cli import main

main()
